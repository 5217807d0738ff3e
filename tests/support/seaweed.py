"""SeaweedFS, for its Iceberg REST catalog."""
import subprocess
from pathlib import Path

from support.needs import need_program
from support.servers import PATIENCE_SECONDS, Process, reserve_port

PARTS = ("master", "volume", "filer", "s3")


class Seaweed(Process):
    """`url` is the catalog's. Keep the tables' files in another S3 server: this one stalls writes
    for its first 15 seconds."""
    ready_path = "/v1/config"

    def __init__(self, scratch):
        self.scratch = scratch
        names = [f"{part}.port{kind}" for part in PARTS for kind in ("", ".grpc")]
        names.append("s3.port.iceberg")
        self.ports = {name: reserve_port() for name in names}
        self.url = f"http://127.0.0.1:{self.ports['s3.port.iceberg']}"

    def __exit__(self, *_):
        super().__exit__()
        for part in PARTS:  # No option moves these.
            port = self.ports[f"{part}.port.grpc"]
            Path(f"/tmp/seaweedfs-{part}-grpc-{port}.sock").unlink(missing_ok=True)

    def launch(self):
        """With AWS keys in its environment, it would want signed requests."""
        return subprocess.Popen(
            [need_program("weed"), "-logtostderr", "server", "-s3", "-dir=.", "-ip=127.0.0.1",
             "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
             "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock",
             *(f"-{name}={port}" for name, port in self.ports.items())],
            cwd=self.scratch, env={"HOME": self.scratch}, stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL)

    def make_table_bucket(self, name):
        """Its name is the prefix of the catalog's routes."""
        servers = [f"-{part}=127.0.0.1:{self.ports[part + '.port']}."
                   f"{self.ports[part + '.port.grpc']}" for part in ("master", "filer")]
        subprocess.run([need_program("weed"), "shell", *servers], cwd=self.scratch,
                       input=f"s3tables.bucket -create -name {name} -account admin\n".encode(),
                       capture_output=True, check=True, timeout=PATIENCE_SECONDS)
