"""Importing this does ahead what each job that draws or typesets would do first, for `forking` to share.

It goes by what the due scripts have imported. A job meets any fault here again, and reports it.
"""

import sys
from contextlib import suppress

with suppress(Exception):
    if "climbrief.report.figures.writing" in sys.modules:
        import matplotlib.backends.backend_svg  # noqa: F401

        from climbrief.report.figures.lettering import drawable
        from climbrief.report.figures.plotter import figure_template
        from climbrief.report.wording import Wording

        drawable("°")
        figure_template(Wording("other"))

    if "climbrief.report.publishing" in sys.modules:
        from climbrief.report.fonts import check_drawable
        from climbrief.report.formats.html import page_environment
        from climbrief.report.templating import text_template
        from climbrief.report.wording import Wording

        check_drawable("°")
        for folder in ("brief", "abridged"):
            text_template(folder, Wording("other"))
        for page in page_environment().list_templates(["j2", "css"]):
            page_environment().get_template(page)

        # Last, since it is an extra. It runs pandoc to ask for its version.
        import pypandoc

        pypandoc.get_pandoc_path()
