"""The page in Chromium."""

import re
from importlib.resources import files

import pytest

from tests.page.conftest import MARKUP

UNDECIDED = "Cracked is not above M; whether it is below is unknown"


def box(page, section, name):
    return page.locator(f'#{section} .oracle[data-name="{name}"]').first


def attack(page, name):
    return page.locator(f'[data-attack="{name}"]').first


def compare(page, *boxes):
    for section, name in boxes:
        box(page, section, name).click(position={"x": 20, "y": 12})
    return page.inner_text("#answer").removesuffix(" at classes = 3")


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
        (("yours", "Cracked"), ("figures", "M"), UNDECIDED),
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
                .filter(([a, b]) => a !== b && wasAsked(a, b) && letter(a, b) !== "u");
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
    assert page.inner_text("#answer").startswith("All and Cracked are incomparable")


def shown(page):
    return page.input_value("#first"), page.input_value("#second"), page.inner_text("#answer")


def test_the_address_holds_the_comparison(visit):
    page = visit()
    compare(page, ("figures", "L"), ("figures", "S & SPA"))
    first, address = shown(page), page.url
    page.click("nav >> text=Survey")
    page.reload()
    assert shown(page) == first and first[:2] == ("L", "S & SPA")
    page.select_option("#second", "M")
    assert shown(page)[2].startswith("L is strictly below M")
    page.go_back()
    assert shown(page) == first
    page.goto("about:blank")
    page.go_back()
    assert shown(page) == first
    assert shown(visit(address=address)) == first


def test_the_address_keeps_the_spec_in_which_a_pair_was_decided(visit):
    page = visit()
    card = page.locator("#yours .card", has_text="assumes.ieo")
    for name in "LA":
        card.locator(f'[data-name="{name}"]').click()
    assert page.inner_text("#answer").startswith("L is strictly below A")
    assert shown(visit(address=page.url)) == shown(page)
    assert "are incomparable" in compare(page, ("figures", "A"), ("figures", "L"))


def test_an_address_with_a_name_that_the_page_lacks_says_so(visit, report):
    page = visit(address=f"{report.as_uri()}#first=L&second=<b>Gone</b>%")
    assert "names <b>Gone</b>%, which is not on this page" in page.inner_text("#details")


@pytest.mark.parametrize("pair", [("LGV (A)", "BIA (B)"), ("Pixle", "MASSA"), ("Thrifty", "ACG")])
def test_two_attacks_show_what_the_command_does(visit, ieo, report, pair):
    page = visit()
    for name in pair:
        attack(page, name).click()
    said = ieo("survey", report.parent / "mine.csv", "--compare", *pair).out
    answer, *blocks = said.split("\n\n")
    assert page.inner_text("#answer") in " ".join(answer.split())
    assert page.inner_text(".baseline").split() == " ".join(blocks).split()


@pytest.mark.parametrize("pair", [("All", "Two"), ("Cracked", "M")])
def test_headlines_are_the_command_lines(visit, ieo, report, pair):
    said = ieo("compare", *pair, "--spec", report.parent / "a<b>&'.ieo").out.split("\n\n")[0]
    link = f'#yours li:has([data-first="{pair[0]}"][data-second="{pair[1]}"])'
    page = visit()
    headline, *larger = page.locator(f"{link} > *").all_text_contents()
    assert " ".join([f"{headline}.", *larger]).split() == said.split()
    assert "unknown" in said or "changes at classes = 4" in said


def test_the_lists_are_sorted_and_have_each_oracle_once(visit):
    page = visit()
    groups = [
        group.locator("option").all_text_contents()
        for group in page.locator("#first optgroup").all()
    ]
    labels = [label for group in groups for label in group]
    assert len(labels) == len(set(labels)) and {"L", "L (clash.ieo)", "MASSA"} <= set(labels)
    for group in groups:
        assert [label[0].lower() for label in group] == sorted(label[0].lower() for label in group)


def test_a_search_finds_names_and_descriptions(visit):
    page = visit()
    page.keyboard.press("/")
    for query in ("l", "white BOX"):
        page.keyboard.type(query)
        page.keyboard.press("Enter")
    assert shown(page)[:2] == ("L", "M")
    page.fill("#search", "pixle")
    assert page.locator("#first option").all_text_contents() == ["…", "L", "Pixle"]
    page.fill("#search", "(((")
    assert page.inner_text("#found") == "Nothing matches."


def test_the_page_explains_itself(visit):
    page = visit()
    compare(page, ("figures", "S & SPA"), ("figures", "L"))
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    assert "Fenaux" in page.inner_text("header")
    for words in ("P ⊑ Q", "P & Q", "world", "rule 1c", "ESR"):
        assert words in page.inner_text("header .terms")
    assert "`" not in page.inner_text("body")
    details = page.inner_text("#details")
    assert "The scores at any input." in details and "possible architectures" in details
    file, line = re.search(r"assumes (\w+\.ieo):(\d+)", details).groups()
    source = (files("ieo_verify.library") / file).read_text("utf-8").splitlines()[int(line) - 1]
    assert f"{file}:{line}\n{source.removeprefix('assume ')}" in details


def test_at_phone_width(visit):
    page = visit(390, is_mobile=True, has_touch=True)
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")

    def sticking_out():
        return page.evaluate(
            """() => [...document.querySelectorAll(".lines, .scroll, #panel, html")]
                .filter((each) => each.scrollWidth > each.clientWidth).map((e) => e.textContent)"""
        )

    box(page, "figures", "L").tap()
    assert page.locator(".definition").bounding_box()["y"] < 800
    box(page, "figures", "SPA").tap()
    assert page.locator(".worlds").first.is_visible()
    assert sticking_out() == []
    page.tap("#fold")
    assert not page.locator("#panel").is_visible()
    for name in ("LGV (A)", "BIA (B)"):
        attack(page, name).tap()
    assert sticking_out() == []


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
    page.reload()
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
    assert attack(page, "MASSA").locator(".note").all_text_contents() == ["MASSA", "0.916*"]
