"""bash and POSIX sh: their parser, which the toolchain's call graph uses too, and shell as a `Language`."""
