//! Internal to maskwright: the passes over the IR.
