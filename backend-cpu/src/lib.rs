//! Internal to maskwright: flat tables, their interpreter and token masks.
