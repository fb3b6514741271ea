/** The worker that lays automata out with Graphviz. */

import { instance } from "@viz-js/viz";

import { serve } from "./serve.js";

export interface Drawing {
  svg: string;
  /** The headings of the first rules. */
  rules: string[];
  /** The one that was drawn, or `null` for all. */
  rule: number | null;
  totals: { rules: number; states: number; edges: number };
  /** How many edges were left out of the drawing. */
  omitted: number;
}

/** Labels stay as DOT escapes them. */
interface Edge {
  from: string;
  to: string;
  label: string;
}

interface Rule {
  heading: string;
  /** The attributes of each state, by its name. */
  states: Map<string, string>;
  edges: Edge[];
}

/** More is slow to lay out, and cannot be read. */
const MOST_EDGES = 150;
const MOST_LISTED = 300;
const STYLE = {
  graphAttributes: { rankdir: "LR", bgcolor: "transparent", nodesep: 0.12, ranksep: 0.15, labeljust: "l" },
  nodeAttributes: { shape: "circle", width: 0.28, margin: 0 },
  edgeAttributes: { arrowsize: 0.6 },
};
for (const attributes of Object.values(STYLE)) Object.assign(attributes, { fontname: "Courier", fontsize: 9 });

const graphviz = await instance();

/** A listing has one statement a line, and one cluster a rule. */
function ruleOf(cluster: string): Rule {
  const states = cluster.matchAll(/^ {4}(r\d+s\d+) (\[.*\])$/gm);
  const edges = cluster.matchAll(/^ {4}(r\d+s\d+) -> (r\d+s\d+) \[label="(.*)"\]$/gm);
  return {
    heading: /^ {4}label="(.*)"$/m.exec(cluster)?.[1] ?? "",
    states: new Map(Array.from(states, ([, name, attributes]) => [name, attributes])),
    edges: Array.from(edges, ([, from, to, label]) => ({ from, to, label })),
  };
}

function characterOf({ label }: Edge): string | undefined {
  return label === "0x20" ? "␣" : /^'(\\?.|&amp;)'$/.exec(label)?.[1];
}

/** Makes one edge of each run of literal text: `0 -'n'-> 1 -'o'-> 2` becomes `0 -'no'-> 2`. */
function joinRuns({ states, edges }: Rule): Edge[] {
  const [entering, leaving] = [new Map<string, Edge | null>(), new Map<string, Edge | null>()];
  for (const edge of edges) {
    const isLiteral = characterOf(edge) !== undefined;
    entering.set(edge.to, isLiteral && !entering.has(edge.to) ? edge : null);
    leaving.set(edge.from, isLiteral && !leaving.has(edge.from) ? edge : null);
  }
  const through = (state: string) => {
    const isPlain = !state.endsWith("s0") && !states.get(state)?.includes("doublecircle");
    return isPlain && entering.get(state) ? leaving.get(state) : undefined;
  };
  return edges.filter(({ from }) => !through(from)).map((first) => {
    const run = [first];
    for (let next = through(first.to); next; next = through(next.to)) run.push(next);
    const text = run.slice(0, 60).map(characterOf).join("") + (run.length > 60 ? "…" : "");
    return run.length > 1 ? { from: first.from, to: run[run.length - 1].to, label: ` '${text}' ` } : first;
  });
}

function clusterOf({ heading, states, edges }: Rule, index: number): string {
  const [start, drawn] = [`r${String(index)}s0`, edges.slice(0, MOST_EDGES)];
  const names = new Set([start, ...drawn.flatMap(({ from, to }) => [from, to])]);
  return [
    `subgraph cluster_${String(index)} { label="${heading}"`,
    ...Array.from(names, (name) => `${name} ${states.get(name) ?? ""}${name === start ? " [class=start]" : ""}`),
    ...drawn.map(({ from, to, label }) => `${from} -> ${to} [label="${label}"]`),
    "}",
  ].join("\n");
}

const layout = {
  /** Draws the rule `chosen`. By default it draws all rules if they are small, and else the one that starts. */
  draw(dot: string, chosen: number | null): Drawing {
    const listed = dot.split("\n  subgraph ").slice(1).map(ruleOf);
    const rules = listed.map((rule) => ({ ...rule, edges: joinRuns(rule) }));
    const edgesOf = (some: Rule[]) => some.reduce((sum, { edges }) => sum + edges.length, 0);
    const states = listed.reduce((sum, rule) => sum + rule.states.size, 0);
    const start = Number(/\n {2}start -> r(\d+)s0\n/.exec(dot)?.[1]);
    const rule = chosen ?? (edgesOf(rules) <= MOST_EDGES ? null : start);
    // Graphviz draws the last cluster on top.
    const drawn = rule === null ? [...rules.keys()].sort((a, b) => Number(a === start) - Number(b === start)) : [rule];
    const graph = `digraph {\n${drawn.map((index) => clusterOf(rules[index], index)).join("\n")}\n}`;
    const unescaped = ({ heading }: Rule) => heading.replace(/\\(.)/g, "$1").replaceAll("&amp;", "&");
    return {
      svg: graphviz.renderString(graph, { format: "svg", ...STYLE }),
      rules: rules.slice(0, Math.max(MOST_LISTED, start + 1)).map(unescaped),
      rule,
      totals: { rules: rules.length, states, edges: edgesOf(listed) },
      omitted: rule === null ? 0 : Math.max(0, rules[rule].edges.length - MOST_EDGES),
    };
  },
};

export type Layout = typeof layout;
serve(layout);
