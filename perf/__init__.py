"""The benchmarks and the soak. docs/performance.md gives the methods.

Each part is a module that fills the records of `measurements`. `rows` says what is printed from them, and the targets.
"""
