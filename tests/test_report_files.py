"""Where reports go, and the command that writes them."""

import re
import subprocess
import sys
from pathlib import Path

from studies import write_table

from iaaflow.report.files import report_path, write_reports

DB = Path("agreement.duckdb")
NAMES = [
    *("pilot-1", "Pilot-1", "PILOT-1", "pilot 1", "pilot-1.", "pilot-1\n", "../x", "..", "."),
    *("a/b", "a\\b", "a-b", "/etc", "C:x", "CON", "con", "nul.txt", "com1", "index.html", "-rf"),
    *("x" * 300, "x" * 301, "试点", "试验", "é", "e\u0301", "a\x00b", "\udc80", "a#b", "a%2fb"),
]


def test_every_round_gets_a_safe_folder_of_its_own():
    assert report_path(Path("s/a.duckdb"), "pilot-1", 3) == Path("s/reports/pilot-1/v3.html")
    folders = [report_path(DB, name, 1).parent for name in NAMES]
    # A round may even be named after another's folder.
    folders += [report_path(DB, folder.name, 1).parent for folder in folders if "~" in folder.name]
    assert len({folder.name.casefold() for folder in folders}) == len(folders)
    for folder in folders:
        assert folder.parent == Path("reports")
        assert re.fullmatch(r"[a-z0-9][a-z0-9_~-]{0,70}", folder.name)
        assert folder.name not in ("con", "com1")


def test_naming_a_report_loads_no_heavy_library():
    code = "import sys, iaaflow.report.files; print({'duckdb', 'numpy', 'jinja2'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_command_writes_any_version_from_the_study_alone(cli):
    for name, label in ("first", "no"), ("../Last", "no"), ("../Last", "yes"):
        table = write_table("item,annotator,label", ["i,a,yes", f"i,b,{label}", "j,a,no", "j,b,no"])
        assert cli("run", table, "--round", name).status == 0
    table.unlink()

    latest = report_path(DB, "../Last", 2)
    assert write_reports(DB, ["../Last"]) == {"../Last": latest}
    page = latest.read_bytes()
    latest.unlink()
    assert cli("report", "--config", "absent.toml").out == f"{latest}\n"
    assert latest.read_bytes() == page

    assert cli("report", "--version", 1).status == 0
    assert cli("report", "--round", "first").out == f"{Path('reports/first/v1.html')}\n"
    links = re.findall(r'href="(.*?)"', Path("reports/index.html").read_text("utf-8"))
    assert [Path("reports", link) for link in links] == [
        *(latest, report_path(DB, "../Last", 1), report_path(DB, "first", 1))
    ]
    DB.chmod(0o400)
    assert cli("report", "--out", "mail/latest.html").status == 0
    assert Path("mail/latest.html").stat().st_mode & 0o777 == 0o600
    assert Path("mail/latest.html").read_bytes() == page

    Path("folder.html").mkdir()
    study = DB.read_bytes()
    refusals = {
        ("--round", "third"): "there is no round 'third'; it has first, ../Last",
        ("--version", 3): "round '../Last' has no version 3; its latest is 2",
        ("--version", 0): "has no version 0",
        ("--db", "absent.duckdb"): "there is no study here",
        ("--out", DB): "agreement.duckdb: this exists and is not an HTML file",
        ("--out", "folder.html"): "folder.html: cannot be written",
        ("--out", DB / "x.html"): "x.html: cannot be written",
        ("--out", "x" * 300): "cannot be written",
    }
    for options, message in refusals.items():
        refused = cli("report", *options)
        assert refused.status == 2 and message in refused.err, refused.err
    assert DB.read_bytes() == study
    assert not list(Path().rglob("*.part"))


def test_two_studies_in_one_folder_keep_their_own_reports(cli):
    for name in ("first", "second", "first"):
        Path("t.csv").write_text(f"item,annotator,schema,label\ni,A,{name}_q,x\ni,B,{name}_q,y\n")
        assert cli("run", "t.csv", "--db", f"{name}.duckdb").status == 0
    assert "first_q" in Path("reports/t/v1.html").read_text()
    assert "second_q" in Path("second.duckdb-reports/t/v1.html").read_text()


def test_a_figure_that_is_undefined_in_every_round_still_gets_a_report(cli):
    Path("t.csv").write_text("round,item,annotator,label\na,i,A,x\na,i,B,x\nb,i,A,x\nb,i,B,x\n")
    assert cli("run", "t.csv").status == 0
    assert "Undefined throughout" in Path("reports/b/v1.html").read_text()
