"""Triton kernels for four built-in operators, and SwiGLU, an operator that is declared in Python."""

from . import gemm, softmax, swiglu, total, vector_add

__all__ = ["gemm", "softmax", "swiglu", "total", "vector_add"]
