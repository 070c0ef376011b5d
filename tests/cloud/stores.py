"""Zarr copies of NetCDF files, their catalogue, and a loopback server that can be slow, flaky and cut off."""

import json
import threading
import time
import warnings
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import xarray as xr

HEADING = "variable_id,table_id,source_id,experiment_id,member_id,grid_label,version,zstore"


def to_store(file, store, *, chunks=None, zarr_format=2, edit=None, empty=True, **encoding):
    """`chunks` go by dimension."""
    dataset = xr.load_dataset(file, decode_times=False).drop_encoding()
    dataset = edit(dataset) if edit else dataset
    field = dataset[dataset.attrs["variable_id"]]
    sizes = tuple(({"time": 20} | (chunks or {})).get(name, size) for name, size in field.sizes.items())
    with warnings.catch_warnings(action="ignore"):
        encoding = {field.name: {"chunks": sizes} | encoding}
        dataset.to_zarr(store, zarr_format=zarr_format, encoding=encoding, write_empty_chunks=empty, mode="w")
    return store


def publish(files, root, version="20200101", **options):
    """Each file as a store in a tree, added to `catalogue.json` and its table."""
    root.mkdir(exist_ok=True)
    table = root / "table.csv"
    rows = table.read_text().splitlines() if table.exists() else [HEADING]
    for file in files:
        labels = file.stem.split("_")[:6]
        path = f"{'/'.join(labels)}/v{version}/"
        to_store(file, root / path, **options)
        rows.append(",".join([*labels, version, path]))
    table.write_text("\n".join(rows))
    (root / "catalogue.json").write_text(json.dumps({"catalog_file": table.name, "assets": {"column_name": "zstore"}}))


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_HEAD(self):
        self.reply(200, length=(self.server.root / self.path.lstrip("/")).stat().st_size)

    def do_GET(self):
        server, file = self.server, self.server.root / self.path.lstrip("/")
        server.asked.append(self.path)
        server.times.append(time.monotonic())
        fault = server.fault(self.path, server.asked.count(self.path))
        time.sleep(server.latency)
        if isinstance(fault, tuple):
            return self.reply(*fault)
        if fault == "drop" or not file.is_file():
            self.close_connection = fault == "drop"
            return fault == "drop" or self.reply(404)
        body, status = file.read_bytes(), 200
        if "Range" in self.headers and fault != "whole":
            first, last = self.headers["Range"].removeprefix("bytes=").split("-")
            body, status = body[int(first) : int(last) + 1] if first else body[-int(last) :], 206
        self.close_connection = fault == "cut"
        sent = body[: len(body) // 2] if fault in ("cut", "short") else body
        self.reply(status, length=len(sent if fault == "short" else body))
        server.sent.append((self.path, len(sent)))
        return self.wfile.write(sent)

    def reply(self, status, headers=None, length=0):
        self.send_response(status)
        for name, value in {"Content-Length": length, **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def handle(self):
        with suppress(ConnectionError):
            super().handle()


class Server(ThreadingHTTPServer):
    request_queue_size = 128
    latency = 0

    def fault(self, path, attempt):
        """None; a status and its headers; or `drop`, `cut`, `short` (cut, and saying so) or `whole` (no ranges)."""


@contextmanager
def serving(root):
    with Server(("127.0.0.1", 0), Handler) as server:
        server.root, server.asked, server.times, server.sent = root, [], [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.catalogue = f"{server.url}/catalogue.json"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()
