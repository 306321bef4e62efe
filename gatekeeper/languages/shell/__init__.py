"""The parser for bash and POSIX sh, which the toolchain's call graph uses."""
