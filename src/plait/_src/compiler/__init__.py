"""From primitives to fused loops to machine code."""
