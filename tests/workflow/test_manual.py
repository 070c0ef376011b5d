"""What the manual shows must work."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from climbrief.config.file import Config
from climbrief.config.loading import read, validate
from climbrief.errors import InputError
from climbrief.layout import PIPELINE

PAGES = [PIPELINE / "README.md", *sorted((PIPELINE / "docs").rglob("*.md"))]
REST_OF_A_STUDY = [
    {"variable": variable, "source": {"archive": "CMIP6"}, "region": "global", "horizons": [2050, 2100]}
    for variable in ("tas", "pr", "sea_level")
]


def blocks(page, language):
    return re.findall(rf"^ *```{language}\n(.*?)^ *```", (PIPELINE / page).read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.S)
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], file


@pytest.mark.parametrize(
    "block",
    [pytest.param(block, id=f"{page.name}-{n}") for page in PAGES for n, block in enumerate(blocks(page, "yaml"))],
)
def test_every_yaml_block_is_valid(block, tmp_path):
    """As a config; or, if it is a part of one, in some study that it completes."""
    (tmp_path / "block.yaml").write_text(block, encoding="utf-8")
    given = read(tmp_path / "block.yaml")
    if "jobs" in given:  # For GitHub Actions.
        steps = [step for job in given["jobs"].values() for step in job["steps"]]
        assert "on" in given and all(("uses" in step) != ("run" in step) for step in steps)
    elif "studies" in given and "# ..." not in block:
        validate(given)
    else:
        top = {key: value for key, value in given.items() if key in Config.model_fields}
        parts = top.get("studies", {"a": {key: value for key, value in given.items() if key not in top}})
        faults = []
        for rest in REST_OF_A_STUDY:
            try:
                validate(top | {"studies": {name: rest | part for name, part in parts.items()}})
                return
            except InputError as fault:
                faults.append(str(fault))
        pytest.fail("\n".join(faults))


@pytest.mark.parametrize("example", sorted((PIPELINE / "config/examples").iterdir()), ids=lambda path: path.stem)
def test_an_example_is_a_study_or_a_brief_of_its_own_name(example):
    config = validate(read(example))
    assert list(config.briefs or config.studies) == [example.stem]
    assert all(brief.studies == list(config.studies) for brief in config.briefs.values())


def test_the_tutorial_and_the_library_page(tmp_path, snakemake):
    snakemake(tmp_path, None, "results/northwest-warming/ensemble.nc", "results/northwest-warming/tables/products.csv")
    library = subprocess.run([sys.executable, "-c", "\n".join(blocks("docs/library.md", "python"))], cwd=tmp_path)
    assert library.returncode == 0

    made_up = tmp_path / "results/.work/northwest-warming/synthetic"
    shutil.move(made_up / "archive", tmp_path / "CMIP6")
    shutil.move(made_up / "observations.csv", tmp_path / "observed.csv")
    _, first, *commands = blocks("docs/tutorial.md", "sh")
    configs = [config.replace("ssp126, ssp245, ssp585", "ssp245") for config in blocks("docs/tutorial.md", "yaml")]
    titles = ["Warming in Western North America", "Summer heat in western North America", "Pacific Northwest warming"]
    for config, lines, title in zip([None, *configs], [first, *commands], titles, strict=True):
        if config:
            (tmp_path / "config/config.yaml").write_text(config)
        for line in lines.splitlines():
            subprocess.run([Path(sys.executable).with_name("climbrief"), *line.split()[1:]], cwd=tmp_path, check=True)
        assert title in (tmp_path / "results/index.html").read_text(encoding="utf-8")
