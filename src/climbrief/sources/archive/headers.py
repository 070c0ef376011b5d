"""What a file is, and when its steps fall, from its attributes and its time axis. Its name is the cross-check."""

import re
from dataclasses import dataclass, field
from pathlib import PurePath

from climbrief.errors import InputError
from climbrief.facts.scenarios import HISTORIES, SCENARIOS, canonical
from climbrief.patterns import spelling_key
from climbrief.sources.archive.listing import Entry
from climbrief.sources.archive.names import FIXED_FIELDS, MEMBER, Name, experiment_of, plain_variable
from climbrief.sources.archive.netcdf import Dataset, Variable, opened
from climbrief.sources.archive.time_axis import dates_as_named, timed_fields
from climbrief.sources.calendars import Dates


@dataclass
class Header:
    entry: Entry
    name: Name
    """By the attributes, where they say."""
    dates: Dates | None = None
    tracking_id: str = ""
    notes: list[str] = field(default_factory=list)
    fault: str | None = None
    """Why the file cannot be read."""

    @property
    def file_name(self) -> str:
        return self.entry.path.rpartition("/")[2]


def read_header(entry: Entry) -> Header:
    header = Header(entry, entry.name._replace(experiment=experiment_of(entry.name.experiment)))
    try:
        with opened(entry.path) as dataset:
            header.tracking_id = dataset.text("tracking_id")
            header.name = _identity(dataset, header)
            variable = main_variable(dataset, header.name.variable)
            header.dates = dates_as_named(dataset, variable, entry.name.table, entry.name.dates, header.notes)
    except InputError as fault:
        header.fault = str(fault)
    return header


def names_from_attributes(path: str) -> list[Name]:
    """A name for each field of a file without a CMIP name. Empty if it is unreadable, or does not name its run."""
    words = re.split(r"[_.]", PurePath(path).name)
    try:
        with opened(path) as dataset:
            table, brand = dataset.text("table_id", "frequency"), dataset.text("branding_suffix")
            table, region = re.sub(r"^Table (\w+).*", r"\1", table), dataset.text("region") if brand else ""
            fields = timed_fields(dataset) or [dataset.text("variable_id")]
            fields += [each for each in FIXED_FIELDS if dataset.get(each)]
            variables = [plain_variable(each, table, brand, region) for each in dict.fromkeys(fields)]
            member = next((word for word in words if re.fullmatch(MEMBER, word)), "")
            name = Name("", *_run(dataset, member), table, dataset.text("grid_label"))
    except InputError:
        return []
    # A scenario that was merged onto its history has the history's attributes.
    named = [word for word in map(experiment_of, words) if word in SCENARIOS]
    if name.experiment in HISTORIES and len(named) == 1:
        name = name._replace(experiment=named[0])
    if any(variables) and not (name.model and name.experiment):
        return []
    return [name._replace(variable=variable, member=name.member or "r1i1p1f1") for variable in variables]


def _run(dataset: Dataset, named_member: str) -> tuple[str, str, str]:
    model = dataset.text("source_id", "model_id")
    # A regional model is another simulation under each global model that drives it.
    if model and (driver := dataset.text("driving_source_id", "driving_model_id")):
        model = f"{driver}+{model}"
    member = dataset.text("variant_label", "driving_variant_label", "driving_model_ensemble_member")
    indices = [dataset.text(index) for index in ("realization", "initialization_method", "physics_version")]
    # CMIP5's indices give a whole label only if all three are there.
    if not member and indices[0] and (not named_member or (all(indices) and "f" not in named_member)):
        member = "r{}i{}p{}".format(*(index.removesuffix(".0") or 1 for index in indices))
    return model, experiment_of(dataset.text("experiment_id", "driving_experiment_id")), member or named_member


def _identity(dataset: Dataset, header: Header) -> Name:
    named = header.name
    model, experiment, member = _run(dataset, named.member)
    if model and spelling_key(model) != spelling_key(named.model):
        raise InputError(f"its attributes say that it is from {model}. Rename it, or correct them.")
    if brand := dataset.text("branding_suffix"):
        variable = plain_variable(dataset.text("variable_id"), "", brand, dataset.text("region"))
        if variable != named.variable:
            raise InputError(f"its attributes say that it is {brand}, which is not plain {named.variable}. Rename it.")
    if experiment in HISTORIES and named.experiment in SCENARIOS:
        experiment = named.experiment
    found = named._replace(model=model or named.model, experiment=experiment or named.experiment, member=member)
    if (found.experiment, found.member) != (named.experiment, named.member):
        header.notes.append(f"{header.file_name} is {found.experiment} {found.member} by its attributes")
    return found


def main_variable(dataset: Dataset, name: str) -> Variable:
    # CMIP7 stores tasmax and tasmin as tas.
    is_branded = dataset.text("branding_suffix") or re.match(r"[^_]+_tm(ax|in)\w*-", PurePath(dataset.path).name)
    variable = dataset.get(name) or (dataset.get(re.sub("(max|min)$", "", name)) if is_branded else None)
    if not variable:
        raise InputError(f"it holds no variable '{name}'. Check its name.")
    return variable


@dataclass(frozen=True)
class Lineage:
    """What the first file of a run says of the whole run."""

    parent_experiment: str | None = None
    parent_member: str | None = None
    citation: str = ""


def read_lineage(header: Header) -> Lineage:
    name = header.name
    with opened(header.entry.path) as dataset:
        parent = canonical(dataset.text("parent_experiment_id"))
        member = dataset.text("parent_variant_label", "parent_experiment_rip")
        maker = dataset.text("institution_id", "institute_id")
        project = " ".join(filter(None, [dataset.text("mip_era", "project_id"), dataset.text("activity_id")]))
        licence = re.search(
            r"CC[- ]BY[-A-Z]*[- ]\d\.\d|CC0|Creative Commons [\w -]+?\d\.\d", dataset.text("license_id", "license")
        )
    continues = name.experiment in SCENARIOS and parent in (*HISTORIES, *SCENARIOS)
    parts = [
        f"{maker} {name.model} model output".strip() + (f" prepared for {project}" if project else ""),
        name.experiment,
        f"version {header.entry.version[1:]}" if header.entry.version else "",
        licence[0] if licence else "",
    ]
    return Lineage(
        parent if continues else None,
        member if (continues or not parent) and re.fullmatch(MEMBER, member) else None,
        ", ".join(filter(None, parts)) + ".",
    )
