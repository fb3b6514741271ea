//! From a prompt to a typed value: `cargo run --release -p typed-item`.

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Item {
    #[schemars(length(min = 1, max = 40))]
    name: String,
    #[schemars(range(min = 1, max = 60))]
    level: u8,
    /// In gold
    price: u16,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let generator = maskwright::Generator::new(maskwright_model::Llama::load("HuggingFaceTB/SmolLM2-135M-Instruct")?);
    let item: Item = generator.generate_structured("A fire sword for a level 20 warrior").max_tokens(60).wait()?;
    println!("{}, level {}, {} gold", item.name, item.level, item.price);
    Ok(())
}
