"""The page in a real Chromium: one launch, with a frame for each width and colour scheme."""

import base64
import html as markup
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace

import pytest

from mouse.model.history import FlakyTest, PastRun
from mouse.model.report import Summary
from mouse.present.html import html
from tests.harness import PATIENCE_S, need
from tests.reports.samples import HOSTILE, context, failure, report, saying

PIXEL = "R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw=="
LOOK = """
onload = () => {
  const seen = {};
  for (const frame of document.querySelectorAll("iframe")) {
    const page = frame.contentDocument, all = (query) => [...page.querySelectorAll(query)];
    const trace = page.querySelector("#failures details pre");
    const before = trace.checkVisibility();
    all("details:not([open]) > summary").forEach((summary) => summary.click());
    const style = frame.contentWindow.getComputedStyle(page.body);
    seen[frame.id] = {
      title: page.title,
      opens: [before, trace.checkVisibility()],
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      colours: [style.backgroundColor, style.color].map((each) => +each.match(/\\d+/)[0]),
      sections: all("section").map((each) => each.id),
      foreign: all("script, b, a, img[onerror], iframe").length,
      loaded: frame.contentWindow.performance.getEntriesByType("resource").length,
      pictures: all("img").map((each) => each.naturalWidth),
      nodes: all(".node").map((node) => {
        const box = node.querySelector("rect").getBoundingClientRect();
        const fits = node.getBoundingClientRect().width < box.width + 3;
        return [node.querySelector("title").textContent, box.x, box.y, fits];
      }),
      edges: all(".edge").map((edge) => edge.classList.contains("guess")),
      bars: all("#history figure:first-child .fail").map((bar) => bar.getBBox().height > 0),
      text: page.body.innerText,
    };
  }
  document.body.textContent = JSON.stringify(seen);
};
"""


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    chromium = shutil.which("chromium")
    need(chromium, "Chromium")
    folder = tmp_path_factory.mktemp("page")
    (folder / "shot.gif").write_bytes(base64.b64decode(PIXEL))
    long = "tests/" + "very_" * 40 + "long.py"
    failures = [
        failure(0, artifacts=[str(folder / "shot.gif"), str(folder / "pruned.png")]),
        failure(1, file=long, import_chain=["shop/money.py", "shop/cart.py", "shop/api.py", long]),
        failure(2, import_chain=[], related_changes=[{"file": "rates.csv", "line": None}]),
    ]
    runs = [
        (
            PastRun(run_id="r", finished_at="", status=status, message=""),
            Summary(total=9000, failed=n),
        )
        for status, n in (("pass", 0), ("fail", 1), ("pass", 0))
    ]
    words = dict.fromkeys(("test_id", "suite", "file", "evidence", "first_seen", "last_seen"), "x")
    flaky = FlakyTest(**words, pattern="timeout", runs=4, flaky_runs=1, rate=0.25)
    usual = html(replace(context(report(failures)), runs=runs, flaky_tests=[flaky]))
    hostile = html(context(saying(HOSTILE + "x" * 5000)))
    # With no policy, it is the escaping that is under test.
    hostile = re.sub("<meta http-equiv.*", "", hostile, count=1)
    frames = {"wide": (usual, 1200, "light"), "narrow": (usual, 360, "dark")}
    frames["hostile"] = hostile, 360, "light"
    (folder / "frames.html").write_text(
        f"<!doctype html><meta charset=utf-8><script>{LOOK}</script>"
        + "".join(
            f'<iframe id={name} width={width} style="color-scheme: {scheme}"'
            f' srcdoc="{markup.escape(page)}"></iframe>'
            for name, (page, width, scheme) in frames.items()
        )
    )
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom"
    flags += " --disable-background-networking --disable-component-update"
    flags += " --no-sandbox" * (os.geteuid() == 0)
    profile, page = f"--user-data-dir={folder / 'profile'}", (folder / "frames.html").as_uri()
    dumped = subprocess.run(
        [chromium, *flags.split(), profile, page],
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )
    body = re.search("<body>(.*)</body>", dumped.stdout, re.DOTALL)
    assert body, dumped.stderr
    return json.loads(markup.unescape(body[1]))


def test_the_page_in_chromium(seen):
    """One test, or each worker of a parallel run would launch its own browser."""
    wide, narrow, hostile = seen["wide"], seen["narrow"], seen["hostile"]
    assert wide["title"] == "Failed: 3 failed · shop"
    assert wide["sections"] == [
        "paths",
        "failures",
        "steps",
        "suites",
        "history",
        "flaky",
        "artifacts",
    ]
    assert (wide["pictures"], wide["bars"]) == ([1], [False, True, False])
    assert "1 of 4 runs" in wide["text"]
    assert wide["colours"][0] > 200 > 60 > wide["colours"][1]
    assert narrow["colours"][1] > 200 > 60 > narrow["colours"][0]
    for frame in seen.values():
        assert (frame["overflow"], frame["loaded"], frame["foreign"]) == (0, 0, 0)
        assert frame["opens"] == [False, True]
        assert all(fits for *_, fits in frame["nodes"])

    (money, cart, api, long, test, rates, reader) = wide["nodes"]
    assert [money[0], cart[0], api[0]] == ["shop/money.py", "shop/cart.py", "shop/api.py"]
    assert (test[0], rates[0], reader[0]) == ("tests/test_cart.py", "rates.csv", test[0])
    assert money[1] < cart[1] < api[1] == test[1] < long[1]
    assert api[2] < test[2]
    assert wide["edges"] == [False] * 4 + [True]

    assert hostile["title"] == "Failed: 1 failed · shop"
    assert "<script>document.title='taken'</script>" in hostile["text"]
    assert not re.search("[\x00\x1b\u202e]", hostile["text"])
    assert {"coverage", "routes", "errors"} <= set(hostile["sections"])
    assert "71.5%" in hostile["text"]
    assert "A language model says (50% sure)" in hostile["text"]
