"""One page, written once with a user's files, and a browser to read it."""

import pytest

from ieo_verify.cli import main

MARKUP = """</script><img src=x onerror="document.title='run'"><!-- {{ 7*7 }} &amp;"""
FILES = {
    "a<b>&'.ieo": f"""\
import paper
# {MARKUP}
oracle Sign_θ' = [forward(theta, x)[0] < 0, x]
oracle Metered = S limit 10
hard fn crack(Params) -> Int
oracle Cracked = [crack(theta)]
# The `softmax` of the scores.
oracle All = [softmax(forward(theta, x)), x]
def p = softmax(forward(theta, x))
oracle Two = [rank(p, 1), rank(p, 2), p[rank(p, 1)], p[rank(p, 2)], x]
claim "<b>bold</b> </details></script>": Sign_θ' < S
""",
    # The paper's names, with other meanings: here L is above S.
    "clash.ieo": "const k = 1\nsecret n: Int\noracle L = [n]\noracle S = [n > 0]\n"
    'claim "Scaling keeps n": L <= [k * n]\n',
    # The paper's oracles, in another order.
    "assumes.ieo": "import paper\nfn label_of(Arch, Input) -> Int\n"
    "assume argmax(forward(theta, x)) == label_of(arch(theta), x)\noracle Mine = L & SPA\n",
    "mine.csv": "attack,model,dataset,target,benign_esr,esr\n"
    "<i>Mine</i>,TopTwo,<u>Toy</u>,</td><script>x()</script>,10,90\n"
    "Thrifty,S limit 10,,,,\n",
}


@pytest.fixture(scope="session")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    for name, text in FILES.items():
        (folder / name).write_text(text, encoding="utf-8")
    files = [str(folder / name) for name in FILES]
    # With k = 0 the claim of clash.ieo fails, and the page is written all the same.
    assert main(["report", *files, "--set", "k=0", "-o", str(folder / "report.html")]) == 1
    return folder / "report.html"


@pytest.fixture(scope="module")
def browser(program):
    path = program("chromium", "chromium-browser", "google-chrome")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser, report):
    """Opens the page offline. The test fails if it logs an error or asks for any other file."""
    contexts, faults = [], []

    def load(width=1400, address=None, **options):
        viewport = {"width": width, "height": 850}
        contexts.append(browser.new_context(viewport=viewport, offline=True, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", faults.append)
        page.on("request", lambda r: r.url.startswith(report.as_uri()) or faults.append(r.url))
        page.goto(address or report.as_uri())
        return page

    yield load
    for context in contexts:
        context.close()
    assert faults == []
