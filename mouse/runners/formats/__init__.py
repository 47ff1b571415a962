"""Output that many tools share: TAP, JUnit XML, stack traces and compilers' errors."""
