/** The kinds of constraint, each with an example. */

import type { Kind, Source } from "../workers/constraints.js";

export interface Example extends Source {
  title: string;
  hint: string;
  /** A valid text. */
  output: string;
}

const item = `{
  "type": "object",
  "properties": {
    "name": { "type": "string", "maxLength": 80 },
    "rarity": { "enum": ["common", "rare", "legendary"] },
    "level": { "type": "integer", "minimum": 1, "maximum": 60 }
  },
  "required": ["name", "rarity", "level"],
  "additionalProperties": false
}`;

const commands = `start: command (" then " command)~0..3

command: "go " DIRECTION
       | "take " (COUNT " ")? THING
       | "attack " THING

DIRECTION: "north" | "south" | "east" | "west"
COUNT: /[1-9][0-9]?/
THING: /[a-z]{2,12}/`;

const arithmetic = `root ::= term (" " [-+*/] " " term){0,3}
term ::= [1-9] [0-9]{0,2} | "(" root ")"`;

const tag = `{
  "type": "structural_tag",
  "format": {
    "type": "triggered_tags",
    "triggers": ["<roll"],
    "tags": [{
      "begin": "<roll>",
      "content": { "type": "regex", "pattern": "[1-9]d(6|20)" },
      "end": "</roll>"
    }]
  }
}`;

const reasoning = `{
  "sequence": [
    "<think>",
    { "limited": { "until": "</think>" }, "maxTokens": 12 },
    { "choice": ["yes", "no", "unknown"] }
  ]
}`;

const KINDS: Record<Kind, Omit<Example, "kind">> = {
  jsonSchema: {
    title: "JSON Schema",
    hint: "The output is JSON that the schema accepts.",
    text: item,
    options: '{"whitespace": "spaced"}',
    output: '{"name": "Flaming sword of the last king of the cold northern isles", "rarity": "rare", "level": 20}',
  },
  choice: {
    title: "Choice",
    hint: "The output is one of these lines.",
    text: "positive\nnegative\nneutral\nunknown",
    options: "",
    output: "neutral",
  },
  regex: {
    title: "Regex",
    hint: "The whole output matches the pattern.",
    text: "[1-9][0-9]?d(4|6|8|10|12|20)([+-][1-9])?",
    options: "",
    output: "2d12+3",
  },
  lark: {
    title: "Lark grammar",
    hint: "The output is a text that Python's Lark parses.",
    text: commands,
    options: "",
    output: "go north then take 2 potions",
  },
  gbnf: {
    title: "GBNF grammar",
    hint: "The output is a text of the rule root, as in llama.cpp.",
    text: arithmetic,
    options: "",
    output: "(12 + 7) * 3",
  },
  structuralTag: {
    title: "Structural tag",
    hint: "Free text with tool calls in it, in XGrammar's notation.",
    text: tag,
    options: "",
    output: "I attack. <roll>1d20</roll>",
  },
  substring: {
    title: "Quote",
    hint: "The output is a run of words from this document.",
    text: "The old bridge fell in the spring flood, and the ferry has run ever since.",
    options: '{"unit": "word"}',
    output: "the ferry has run",
  },
  text: {
    title: "Text without banned words",
    hint: "Any text without the words and phrases on these lines, in any letter case.",
    text: "delve\nrich tapestry",
    options: '{"maxWords": 8}',
    output: "Let us look into it.",
  },
  composition: {
    title: "Composition",
    hint: "An object's first key names a method of Grammar, and the others are its options. A string stands for itself.",
    text: reasoning,
    options: "",
    output: "<think>Seven has no smaller factor.</think>yes",
  },
};

export const EXAMPLES: Example[] = Object.entries(KINDS).map(([kind, example]) => ({ kind: kind as Kind, ...example }));
