"""What a mutant may add under any build system."""

FLAGS = ("-funsigned-char", "-ffast-math", "-fshort-enums", "-fpack-struct", "-fsingle-precision-constant", "-DNDEBUG")
ENVIRONMENTS = ("PATH=/opt/tools", "TMPDIR=scratch", "MALLOC_PERTURB_=165", "POSIXLY_CORRECT=1", "LD_DEBUG=libs")
