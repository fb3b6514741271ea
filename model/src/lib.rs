//! Llama-family models for maskwright, through candle.
