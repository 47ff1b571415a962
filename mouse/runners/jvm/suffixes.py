"""The source files of the languages that run on the JVM."""

SUFFIXES = (".java", ".kt", ".groovy", ".scala")
