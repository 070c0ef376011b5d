# Files that the config names by URL and checksum.

from climbrief.storage.folders import DOWNLOADS


rule download:
    output:
        f"{DOWNLOADS}/{{sha256}}/{{name}}",
    log:
        f"{LOGS}/downloads/{{sha256}}/{{name}}.log",
    wildcard_constraints:
        sha256="[0-9a-f]{64}",
        name="[^/]+",
    localrule: True  # Compute nodes often have no internet.
    params:
        url=lambda wildcards: PLAN.urls[wildcards.sha256],
    script:
        "../../scripts/download.py"
