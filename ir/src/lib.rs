//! Internal to maskwright: the automaton IR.
