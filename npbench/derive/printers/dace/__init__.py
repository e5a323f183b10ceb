"""The printer for DaCe. `entry.py` lists its passes, which follow the lowering to loops."""
