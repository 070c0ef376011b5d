# Files that the config names by URL and checksum.

from climbrief.storage.folders import DOWNLOADS


rule download:
    output:
        f"{DOWNLOADS}/{{file}}",
    log:
        f"{LOGS}/downloads/{{file}}.log",
    wildcard_constraints:
        # With the checksum alone, Snakemake would take a placeholder of zeros for endless recursion, and stop all.
        file="[0-9a-f]{64}/[^/]+",
    localrule: True  # Compute nodes often have no internet.
    params:
        url=lambda wildcards: PLAN.urls[Path(wildcards.file).parent.name],
    script:
        "../../scripts/download.py"
