"""The driver that runs plans, as native functions: see `compiler/native.py` for the language.

A plan is threaded code. Each instruction is the address of a function followed by its operands,
most of them numbers of registers. The function takes the registers and the instruction's address,
and gives the address of the next instruction, or 0 to stop.
"""
