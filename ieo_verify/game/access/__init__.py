"""What an attack may ask, and the meter that counts it."""
