//! Internal to maskwright: constraints lowered to the IR.
