//! Embedding a grammar that a build script compiled.

/// Embeds a grammar that the crate's build script compiled with `Build`, by its file's name without the extension.
///
/// It evaluates to a [`Grammar`](crate::Grammar), which is loaded the first time that the expression runs. It needs none
/// of this crate's features.
///
/// ```ignore
/// let grammar = maskwright::include_grammar!("item");
/// ```
#[macro_export]
macro_rules! include_grammar {
    ($name:literal) => {{
        static GRAMMAR: ::std::sync::LazyLock<$crate::Grammar> = ::std::sync::LazyLock::new(|| {
            let bytes = ::std::include_bytes!(::std::env!(
                ::std::concat!("MASKWRIGHT_GRAMMAR_", $name),
                ::std::concat!("build.rs compiled no grammar named `", $name, "`; see maskwright::Build"),
            ));
            $crate::Grammar::from_bytes(bytes).expect("build.rs and the crate use the same release of maskwright")
        });
        $crate::Grammar::clone(&GRAMMAR)
    }};
}
