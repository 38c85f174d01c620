import html
import re
import subprocess
import unicodedata
from xml.etree import ElementTree

import pygraphviz
import pytest

from ieo_verify.core.errors import InputError
from ieo_verify.draw.formats import preview, save
from ieo_verify.draw.graphviz import inline_svg
from ieo_verify.draw.latex import latex
from ieo_verify.draw.picture import Node, Picture

NAMES = (
    "D'",
    "T_loss & D''",
    "θ_Ω & ΑΒ",
    "_hidden_",
    "[{a, b}, x]",
    '<b>"\\N" &amp; 50% #1 $ ^ ~ `*',
    "end",
    "Größe é 模型",
)
AWKWARD = Picture(
    (*(Node((name,), name == "end") for name in NAMES), Node(("two", "[lines]"))),
    ((0, 1), (1, 2), (0, 3), (3, 4), (4, 5), (2, 5), (6, 7), (7, 8)),
    ((1, 3), (3, 1), (6, 2)),
)


def texts_of(svg):
    found = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return [each.text for each in found]


def compiled(program, folder, name):
    command = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", name]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert "(1 page" in done.stdout.replace("\n", "")
    assert "Missing character" not in (folder / name).with_suffix(".log").read_text("latin-1")


def test_svg_has_each_name_as_text(tmp_path):
    save(AWKWARD, tmp_path / "order.SVG")
    assert set(NAMES) < set(texts_of((tmp_path / "order.SVG").read_bytes()))


def test_inline_pictures_share_no_id():
    first, second = inline_svg(AWKWARD), inline_svg(Picture(AWKWARD.nodes, ()))
    assert first.startswith("<svg")
    assert not set(re.findall(' id="(.*?)"', first)) & set(re.findall(' id="(.*?)"', second))


def test_dot_is_read_back_by_graphviz(tmp_path):
    save(AWKWARD, tmp_path / "order.dot")
    graph = pygraphviz.AGraph(string=(tmp_path / "order.dot").read_text("utf-8"))
    dashed = {edge: edge.attr["dir"] for edge in graph.edges() if edge.attr["style"] == "dashed"}
    assert dashed == {("n1", "n3"): "both", ("n6", "n2"): "forward"}
    assert set(graph.edges()) - set(dashed) == {(f"n{i}", f"n{j}") for i, j in AWKWARD.edges}
    assert [node for node in graph if node.attr["penwidth"]] == ["n6"]


def test_mermaid_escapes_whatever_html_or_markdown_would_read(tmp_path):
    save(AWKWARD, tmp_path / "order.mmd")
    text = (tmp_path / "order.mmd").read_text("utf-8")
    labels = re.findall(r'\("(.*)"\)', text)[:-1]
    assert not re.search(r'["<>&`*\[\]\\$]|\b_|_\b', "\n".join(labels))
    entities = (
        re.sub(r"#(\d+;)|#(\w+;)", lambda m: f"&#{m[1]}" if m[1] else f"&{m[2]}", label)
        for label in labels
    )
    assert tuple(map(html.unescape, entities)) == NAMES
    assert "n1 <-.->|undecided| n3" in text
    assert "n6 -.->|undecided| n2" in text


@pytest.mark.parametrize(("suffix", "magic"), [("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_binary_formats_are_the_same_each_time_and_silent(tmp_path, capfd, suffix, magic):
    for name in "ab":
        save(AWKWARD, tmp_path / f"{name}.{suffix}")
    first, second = ((tmp_path / f"{name}.{suffix}").read_bytes() for name in "ab")
    assert first.startswith(magic)
    assert first == second
    assert not re.search(rb"D:20\d\d", first)
    assert capfd.readouterr() == ("", "")


def test_tikz_compiles_alone_and_inside_a_paper(tmp_path, program):
    save(AWKWARD, tmp_path / "order.tex")
    compiled(program, tmp_path, "order.tex")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{tikz}\begin{document}"
        r"\begin{figure}[h]\input{order}\caption{An order.}\end{figure}After.\end{document}"
    )
    compiled(program, tmp_path, "paper.tex")


def test_every_european_letter_compiles(tmp_path, program):
    letters = [c for c in map(chr, range(32, 0x500)) if unicodedata.category(c)[0] in "LNPS"]
    (tmp_path / "all.tex").write_text(
        r"\documentclass{article}\textheight=5000pt\begin{document}"
        + "\n".join(latex(c + "'") for c in letters)
        + r"\end{document}"
    )
    compiled(program, tmp_path, "all.tex")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("T_loss & D''", r"T\_loss \& D${}''$"),
        ("θ'", r"$\theta'$"),
        ("ωΛ", r"$\omega$$\Lambda$"),
        ("é", r"\'{e}"),
        ("模", r"\texttt{<U+6A21>}"),
    ],
)
def test_latex_spelling(text, expected):
    assert latex(text) == expected


def test_a_picture_too_large_to_lay_out_is_still_written_as_dot(tmp_path):
    size = 6000
    chain = Picture((Node(("n",)),) * size, tuple((i, i + 1) for i in range(size - 1)))
    with pytest.raises(InputError, match="too many to lay out"):
        save(chain, tmp_path / "chain.svg")
    assert preview(chain) is None
    save(chain, tmp_path / "chain.dot")
    assert [path.name for path in tmp_path.iterdir()] == ["chain.dot"]


@pytest.mark.parametrize(
    ("name", "cause"), [("a.jpg", "not a format"), ("a", "not a format"), ("no/a.svg", "no folder")]
)
def test_a_file_that_no_picture_can_go_to_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        save(AWKWARD, tmp_path / name)
