"""Generates the package efda.v1 from the project's .proto files, whenever efda is built.

The Python modules of a recent protoc refuse any protobuf that is older than it, and users' other
packages often hold protobuf back. So protoc only gives the descriptors and type stubs, and the
modules have the form that protobuf has loaded since 3.20.
"""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorSet
from grpc_tools import protoc
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

MODULE = '''\
"""Generated from {source}."""

from google.protobuf import descriptor_pool as _pool
from google.protobuf.internal import builder as _builder

{imports}
DESCRIPTOR = _pool.Default().AddSerializedFile({descriptor!r})
_builder.BuildMessageAndEnumDescriptors(DESCRIPTOR, globals())
_builder.BuildTopDescriptorsAndMessages(DESCRIPTOR, __name__, globals())
'''


def module_of(source: str) -> str:
    return source.removesuffix(".proto") + "_pb2"


def generate(protos: Path, target: Path) -> None:
    """Writes target/efda/v1."""
    descriptors = target / "descriptors"
    sources = [str(path) for path in sorted(protos.glob("efda/v1/*.proto"))]
    options = [f"-I{protos}", f"--pyi_out={target}", f"--descriptor_set_out={descriptors}"]
    if protoc.main(["protoc", *options, *sources]) != 0:
        raise RuntimeError(f"cannot compile the .proto files in {protos}")

    for file in FileDescriptorSet.FromString(descriptors.read_bytes()).file:
        imports = [f"import {module_of(name).replace('/', '.')}\n" for name in file.dependency]
        text = MODULE.format(
            source=file.name, imports="".join(imports), descriptor=file.SerializeToString()
        )
        (target / f"{module_of(file.name)}.py").write_text(text)
    (target / "efda/v1/__init__.py").write_text('"""The messages of the protocol."""\n')


class Messages(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = Path(tempfile.mkdtemp())
        root = Path(self.root)

        # A source distribution has its own copy.
        protos = root / "proto" if (root / "proto").exists() else root.parents[1] / "proto"
        if self.target_name == "sdist":
            build_data["force_include"][str(protos / "efda")] = "proto/efda"
            return

        generate(protos, self.scratch)
        if version == "editable":
            shutil.copytree(self.scratch / "efda/v1", root / "src/efda/v1", dirs_exist_ok=True)
        else:
            build_data["force_include"][str(self.scratch / "efda/v1")] = "efda/v1"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self.scratch)
