//! Whatever the masks allow for a Rust type, serde takes; and the usual values stay possible.
#![expect(dead_code, reason = "deserializing is the test")]

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6};
use std::num::{NonZeroI8, NonZeroI64, NonZeroU8, NonZeroU32};
use std::time::{Duration, SystemTime};

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc, Weekday};
use maskwright::{Grammar, JsonSchemaOptions, schema_for};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::Url;
use uuid::Uuid;

use crate::generate::{END, echo, scripted};
use crate::support::rounds;

/// Gives serde samples and random token walks of `T`, and checks that `usual` texts are allowed.
#[track_caller]
fn check<T: JsonSchema + DeserializeOwned>(usual: &[&str]) {
    let (schema, name) = (schema_for::<T>(), std::any::type_name::<T>());
    let grammar = Grammar::json_schema_with(&schema, JsonSchemaOptions::for_generation()).unwrap();
    assert!(grammar.warnings().is_empty(), "{name}: {:?}", grammar.warnings());
    for text in usual {
        assert!(serde_json::from_str::<T>(text).is_ok() && grammar.check(text).is_ok(), "{name}: {text} in {schema}");
    }
    let (reader, _) = echo();
    for text in grammar.sample(1).unwrap().take(rounds(40) as usize) {
        // The generator reads `-0` as an integer, which serde_json alone does not.
        let is_taken = serde_json::from_str::<T>(&text).is_ok()
            || text.contains("-0") && reader.generate_structured::<T>(&text).wait().is_ok();
        assert!(is_taken, "{name}: {text} in {schema}");
    }
    let mut random = fastrand::Rng::with_seed(2);
    let (walker, _) = scripted(move |_, _| (0..=END).map(|_| random.f32() * 9.0).collect());
    for seed in 0..rounds(6) {
        let outcome = walker.generate_structured::<T>("").max_tokens(200).seed(seed).wait();
        assert!(outcome.is_ok(), "{name}: {:?}", outcome.err());
    }
}

#[test]
fn numbers_and_characters() {
    #[derive(Deserialize, JsonSchema)]
    struct Overbounded(#[schemars(range(min = -5, max = 1000))] u8);

    check::<(char, f32, f64)>(&[
        r#"["é", 0.25, -1234.5]"#,
        r#"["\n", 300000000000000000000000000000000000000, 6.02e23]"#,
    ]);
    check::<(NonZeroU8, NonZeroI8, NonZeroU32, NonZeroI64)>(&["[255, -128, 4294967295, -1]"]);
    check::<(i128, u128, isize, Overbounded)>(&["[-7, 7, 0, 255]"]);
}

#[test]
fn maps_keep_the_type_of_their_keys() {
    #[derive(Deserialize, JsonSchema, PartialEq, Eq, Hash)]
    struct Id(u16);
    #[derive(Deserialize, JsonSchema, PartialEq, Eq, Hash)]
    enum Slot {
        /// A comment hides the variants from schemars' map.
        Head,
        Hand,
    }

    check::<HashMap<u8, bool>>(&[r#"{"0": true, "255": false}"#]);
    check::<BTreeMap<i32, u8>>(&[r#"{"-2147483648": 1, "0": 2, "2147483647": 3}"#]);
    check::<Vec<HashMap<u64, HashMap<i8, ()>>>>(&[r#"[{"18446744073709551615": {"-128": null}}]"#]);
    check::<HashMap<NonZeroU8, SocketAddrV6>>(&[r#"{"200": "[::1]:80"}"#]);
    check::<(HashMap<Id, u8>, HashMap<Slot, u8>)>(&[r#"[{"65535": 1}, {"Head": 1, "Hand": 2}]"#]);
    check::<HashMap<Uuid, SocketAddr>>(&[r#"{"123e4567-e89b-12d3-a456-426614174000": "10.0.0.1:80"}"#]);
    check::<(HashMap<char, u8>, HashMap<bool, u8>)>(&[r#"[{"x": 1}, {"false": 0}]"#]);
    check::<(BTreeMap<NaiveDate, u8>, HashMap<IpAddr, u8>)>(&[r#"[{"2020-01-31": 1}, {"::1": 1, "8.8.8.8": 2}]"#]);
    check::<HashMap<String, String>>(&[r#"{"any key": "any text"}"#]);
}

#[test]
fn sets() {
    check::<(HashSet<u8>, BTreeSet<String>, HashSet<char>)>(&[r#"[[1, 2], ["a", "b"], ["x", "y"]]"#]);
}

#[test]
fn addresses_and_identifiers() {
    #[derive(Deserialize, JsonSchema)]
    struct Link {
        name: String,
        from: SocketAddrV6,
        to: Option<SocketAddrV6>,
        through: Vec<SocketAddrV4>,
    }

    check::<(IpAddr, IpAddr, Ipv4Addr, Ipv6Addr)>(&[r#"["10.0.0.1", "fe80::1", "127.0.0.1", "::ffff:1.2.3.4"]"#]);
    check::<SocketAddr>(&[r#""127.0.0.1:65535""#, r#""[2001:db8::1]:443""#]);
    check::<Link>(&[r#"{"name": "a b", "from": "[::]:0", "to": null, "through": ["1.1.1.1:53"]}"#]);
    check::<Uuid>(&[r#""123e4567-e89b-12d3-a456-426614174000""#]);
    check::<Url>(&[
        r#""https://user@www.example.com:8443/a%20b?c=d#e""#,
        r#""http://127.0.0.1""#,
        r#""mailto:a@example.com""#,
        r#""file:///tmp/a""#,
    ]);
}

#[test]
fn times() {
    check::<(NaiveDate, NaiveTime, NaiveDateTime)>(&[r#"["2024-02-29", "23:59:59.5", "1999-12-31T08:00:00"]"#]);
    check::<(DateTime<Utc>, DateTime<FixedOffset>)>(&[r#"["2024-01-01T00:00:00Z", "2024-01-01T12:00:00.25+05:30"]"#]);
    check::<(Weekday, TimeDelta)>(&[r#"["Mon", [-90, 5]]"#]);
    check::<(Duration, SystemTime)>(&[
        r#"[{"secs": 90, "nanos": 0}, {"secs_since_epoch": 1700000000, "nanos_since_epoch": 5}]"#,
    ]);
}

#[test]
fn each_way_to_tag_an_enum() {
    #[derive(Deserialize, JsonSchema)]
    struct Point {
        x: i8,
        peer: Option<SocketAddr>,
    }
    macro_rules! tagged {
        ($name:ident $(, $($attribute:tt)+)?) => {
            #[derive(Deserialize, JsonSchema)]
            $(#[serde($($attribute)+)])?
            enum $name {
                Idle,
                Move(Point),
                Call { to: SocketAddr, back: SocketAddr, scale: f32 },
                Stock { counts: HashMap<u8, u8>, then: Option<Box<$name>> },
            }
        };
    }
    tagged!(External);
    tagged!(Internal, tag = "t");
    tagged!(Adjacent, tag = "t", content = "c");
    tagged!(Untagged, untagged);
    #[derive(Deserialize, JsonSchema)]
    struct Flattened {
        id: u8,
        #[serde(flatten)]
        action: Internal,
    }

    let call = r#""to": "1.2.3.4:5", "back": "[::1]:6", "scale": 1.5"#;
    check::<External>(&[r#""Idle""#, &format!(r#"{{"Call": {{{call}}}}}"#), r#"{"Stock": {"counts": {"9": 1}}}"#]);
    check::<Internal>(&[r#"{"t": "Idle"}"#, r#"{"t": "Move", "x": -3}"#, &format!(r#"{{"t": "Call", {call}}}"#)]);
    check::<Adjacent>(&[r#"{"t": "Move", "c": {"x": 3}}"#, r#"{"t": "Stock", "c": {"counts": {"9": 1}}}"#]);
    check::<Untagged>(&["null", r#"{"x": 3}"#, &format!("{{{call}}}"), r#"{"counts": {}}"#]);
    check::<Flattened>(&[r#"{"id": 1, "t": "Move", "x": -3}"#]);
}

#[test]
fn a_string_with_a_check_of_its_own_is_left_free() {
    #[derive(Deserialize, JsonSchema)]
    #[serde(try_from = "String")]
    struct Word(String);
    impl TryFrom<String> for Word {
        type Error = &'static str;

        fn try_from(text: String) -> Result<Self, Self::Error> {
            if text.contains(' ') { Err("one word") } else { Ok(Self(text)) }
        }
    }
    assert!(Grammar::json_schema(schema_for::<Word>()).unwrap().check(r#""sword""#).is_ok());
}
