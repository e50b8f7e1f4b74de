"""Recipes for well-known programs. Each declares a command_pass.

Every recipe takes a name, `args` for more arguments of the program, and any other argument of command_pass.
"""

_GLTFPACK = "install gltfpack: `apt install gltfpack`, or download it from https://github.com/zeux/meshoptimizer/releases"

def gltfpack(name, args = [], **kwargs):
    """Runs gltfpack over a model, keeping named nodes, named materials and extras."""
    command_pass(
        name = name,
        cmd = ["gltfpack", "-i", "$in", "-o", "$out", "-kn", "-km", "-ke"] + args,
        ext = ".glb",
        install = _GLTFPACK,
        **kwargs
    )

def gltfpack_simplify(name, ratio = 0.5, args = [], **kwargs):
    """Cuts a model's triangles to about ratio of their number. The result needs no extension."""
    gltfpack(name, ["-si", ratio, "-noq"] + args, **kwargs)

def gltfpack_meshopt(name, args = [], **kwargs):
    """Quantizes and compresses a model. The result requires EXT_meshopt_compression and KHR_mesh_quantization."""
    gltfpack(name, ["-cc"] + args, **kwargs)

def oggenc(name, quality = 3, args = [], **kwargs):
    """Encodes WAV, AIFF or FLAC as Ogg Vorbis, at a quality from -1 to 10."""
    command_pass(
        name = name,
        # The stream's serial number is random unless it is given.
        cmd = ["oggenc", "--quiet", "--serial", "1", "--quality", quality] + args + ["$in", "-o", "$out"],
        ext = ".ogg",
        install = "install the Vorbis tools: `apt install vorbis-tools` or `brew install vorbis-tools`",
        **kwargs
    )

def ffmpeg(name, ext, args = [], **kwargs):
    """Converts sound or video to the format that ext stands for, without its metadata."""
    command_pass(
        name = name,
        # Without bitexact, ffmpeg writes its version and random stream numbers.
        cmd = ["ffmpeg", "-nostdin", "-loglevel", "error", "-i", "file:$in", "-map_metadata", "-1"] +
              ["-fflags", "+bitexact", "-flags", "+bitexact"] + args + ["-y", "file:$out"],
        ext = ext,
        install = "install ffmpeg: `apt install ffmpeg`, `brew install ffmpeg` or `winget install ffmpeg`",
        **kwargs
    )

def glslang(name, includes = ["."], args = [], **kwargs):
    """Compiles GLSL to SPIR-V: lit.frag becomes lit.frag.spv.

    A shader may include files from under the folders in includes, and is compiled again when one that it used changes.
    """
    command_pass(
        name = name,
        cmd = ["glslangValidator", "--quiet", "-V", "--depfile", "$depfile"] + ["-I" + folder for folder in includes] +
              args + ["-o", "$out", "$in"],
        ext = "+.spv",
        depfile = True,
        may_read = includes,
        install = "install glslang: `apt install glslang-tools`, `brew install glslang`, or the Vulkan SDK",
        **kwargs
    )

_EXPORT = """
import bpy, sys
bpy.ops.export_scene.gltf(filepath=sys.argv[-1], export_format="GLB", export_extras=True, export_apply=True,
                          export_cameras=True, export_lights=True)
"""

def blender(name, args = [], **kwargs):
    """Exports a .blend file as GLB, with modifiers applied and custom properties as extras.

    List linked libraries and images that are not packed in may_read.
    """
    command_pass(
        name = name,
        cmd = ["blender", "--background", "--factory-startup", "--disable-autoexec", "$in", "--python-exit-code", "1"] +
              args + ["--python-expr", _EXPORT, "--", "$out"],
        ext = ".glb",
        install = "install Blender from https://www.blender.org/download/ and put `blender` on PATH",
        **kwargs
    )
