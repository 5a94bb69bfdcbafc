"""The figures. Each function draws one PNG."""
