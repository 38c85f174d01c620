"""The page in Chromium."""

import re

import pytest

from tests.page.conftest import MARKUP


def box(page, section, name):
    return page.locator(f'#{section} .oracle[data-name="{name}"]').first


def compare(page, *boxes):
    for section, name in boxes:
        box(page, section, name).click()
    return page.inner_text("#answer")


def test_two_clicks_show_the_verdicts_their_scope_and_their_evidence(visit):
    page = visit()
    assert compare(page, ("figures", "L"), ("figures", "S")) == "L is strictly below S"
    forward, backward = page.locator(".verdict").all_inner_texts()
    assert all(word in forward for word in ("proved", "argmax", "knowledge reading"))
    assert all(word in backward for word in ("refuted", "world 1", "world 2", "identical"))


def test_the_first_click_marks_every_other_oracle(visit):
    page = visit()
    compare(page, ("figures", "S"))
    for name, relation in {"M": "above", "L": "below", "D": "incomparable"}.items():
        assert box(page, "figures", name).get_attribute("aria-label").endswith(f"S: {relation}")
    assert "equivalent" in box(page, "catalog", "Logits").get_attribute("class")


@pytest.mark.parametrize(
    ("first", "second", "answer"),
    [
        (("survey", "M & D"), ("catalog", "TopTwo"), "M & D is strictly above TopTwo"),
        (("yours", "Sign_θ'"), ("figures", "S & A"), "Sign_θ' is strictly below S & A"),
        (("figures", "S"), ("yours", "Metered"), "S is strictly above Metered"),
        (("yours", "Cracked"), ("figures", "M"), "The order of Cracked and M is unknown"),
        (("survey", "S limit 10"), ("figures", "M"), "S limit 10 is strictly below M"),
        (("yours", "Metered"), ("catalog", "TopTwo"), "These are from different specs"),
    ],
)
def test_oracles_of_different_diagrams(visit, first, second, answer):
    assert compare(visit(), first, second) == answer


def test_a_name_means_what_its_own_file_says(visit):
    page = visit()
    clash = page.locator("#yours .card", has_text="clash.ieo")
    clash.locator('[data-name="L"]').click()
    clash.locator('[data-name="S"]').click()
    assert page.inner_text("#answer") == "L is strictly above S"
    clash.locator('[data-name="L"]').click()
    assert compare(page, ("figures", "S")) == "These are from different specs"


def test_every_decided_pair_has_evidence_and_a_scope(visit):
    lacking, pairs = visit().evaluate(
        """() => {
            const pairs = oracles.flatMap((a) => a.universe.oracles.map((b) => [a, b]))
                .filter(([a, b]) => a !== b && letter(a, b) !== "u");
            const complete = ([a, b]) => {
                const block = verdictBlock(a, b);
                const badges = [...block.querySelectorAll(".badge")].map((e) => e.textContent);
                return block.querySelector(".scope") && new Set(badges).size === 1;
            };
            const lacking = pairs.filter((pair) => !complete(pair));
            return [lacking.map(([a, b]) => [a.name, b.name]), pairs.length];
        }"""
    )
    assert lacking == []
    assert pairs > 5000


def test_by_keyboard_alone(visit):
    page = visit()
    box(page, "figures", "SPD").focus()
    for key in ("Enter", "ArrowUp", "ArrowUp", "Space"):
        page.keyboard.press(key)
    assert page.inner_text("#answer") == "SPD is strictly below FA"
    page.keyboard.press("e")
    assert page.evaluate("document.activeElement.id") == "panel"
    for key in ("e", "Tab", "Escape", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text("#answer") == "Compare PA with…"


def test_the_first_tab_stop_leads_to_the_lists(visit):
    page = visit()
    for key in ("Tab", "Enter", "ArrowDown", "Tab", "ArrowDown", "ArrowDown"):
        page.keyboard.press(key)
    assert page.inner_text("#answer") == "M is strictly above S"


def test_at_phone_width(visit):
    page = visit(360, is_mobile=True, has_touch=True)
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    box(page, "figures", "L").tap()
    box(page, "figures", "SPA").tap()
    assert page.locator(".worlds").first.is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("panel.scrollWidth <= panel.clientWidth")
    page.tap("#fold")
    assert not page.locator("#panel").is_visible()


def luminance(colour):
    channels = (float(number) / 255 for number in re.findall(r"[\d.]+", colour)[:3])
    red, green, blue = (((c + 0.055) / 1.055) ** 2.4 if c > 0.04 else c / 12.92 for c in channels)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_light_and_dark(visit, scheme):
    page = visit(color_scheme=scheme)
    compare(page, ("figures", "S"))
    colours = page.evaluate(
        """() => [...document.querySelectorAll(".oracle:not(.apart) text")].map((text) =>
            [text, text.parentNode.querySelector("rect")].map((e) => getComputedStyle(e).fill))"""
    )
    for pair in {tuple(pair) for pair in colours}:
        darker, lighter = sorted(map(luminance, pair))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, pair

    def is_dark():
        return luminance(page.evaluate("getComputedStyle(document.body).backgroundColor")) < 0.5

    assert is_dark() == (scheme == "dark")
    page.click("#theme")
    assert is_dark() == (scheme == "light")


def test_markup_stays_text(visit):
    page = visit()
    compare(page, ("yours", "Sign_θ'"), ("yours", "Metered"))
    assert MARKUP in page.inner_text("#details")
    for text in ("a<b>&'.ieo", "<b>bold</b> </details></script>", "<i>Mine</i>", "<u>Toy</u>"):
        assert text in page.inner_text("main")
    assert page.locator("img, b, i, u").count() == 0
    assert page.locator("script").count() == 2


def test_every_name_fits_its_box(visit):
    overflowing = visit().evaluate(
        """() => [...document.querySelectorAll(".oracle")]
            .filter((e) => e.getBBox().width > e.querySelector("rect").getBBox().width + 0.5)
            .map((each) => each.dataset.name)"""
    )
    assert overflowing == []


def test_the_sections(visit):
    page = visit()
    assert page.locator("#figures .badge").all_inner_texts() == ["holds"] * 4
    assert page.locator("#yours .badge").all_inner_texts() == ["holds", "fails"]
    assert "reconstructed" in page.inner_text("#figures")
    assert set(page.locator("#findings .badge").all_inner_texts()) == {"holds"}
    assert "not transitive" in page.inner_text("#findings")
    assert box(page, "survey", "L").locator(".note").all_text_contents() == ["MASSA", "0.916*"]
