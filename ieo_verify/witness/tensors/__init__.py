"""Terms and shapes, compiled to programs over batches of tensors."""
