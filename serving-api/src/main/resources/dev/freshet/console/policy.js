// A scorer's thresholds and rules. Each change is backtested before it can be turned on.
import { h } from "preact";
import { useState } from "preact/hooks";
import { here, link } from "./address.js";
import { call } from "./api.js";
import { Proposed } from "./backtest.js";
import { share } from "./figures.js";
import { number, percent } from "./format.js";
import { form, Question } from "./forms.js";
import { toModel } from "./links.js";
import { shown, title, useLive } from "./live.js";
import { anchor, badge, card, code, empty, listed, note, stamp, table } from "./parts.js";
import { useAmounts } from "./quality.js";
import { under, verdict } from "./scorers.js";

/** @import { ComponentChildren } from "preact" */
/** @import { Policy, Rule, Scorer } from "./answers.js" */
/** @import { Proposal } from "./backtest.js" */
/** @import { Field } from "./forms.js" */
/** @import { ScorerPage } from "./scorers.js" */

/** @typedef {{ scorer: Scorer, path: string, policy: Policy, propose: (proposal: Proposal, scope?: Record<string, string>) => void }} Part */

/** @type {Field[]} */
const SCOPE = [
  { name: "from", label: "Backtest from (UTC)", kind: "time", hint: "all that is indexed" },
  { name: "days", label: "No label means genuine after (days)" },
];

/** @type {(text: string, onClick: () => void) => ComponentChildren} */
const action = (text, onClick) => h("button", { class: "quiet", onClick }, text);

/**
 * @param {Policy} policy
 * @param {Rule} rule in the place of the one of its name, or else last
 * @returns {Policy}
 */
function withRule(policy, rule) {
  const isKnown = policy.rules.some(({ name }) => name === rule.name);
  return {
    ...policy,
    rules: isKnown ? policy.rules.map((old) => (old.name === rule.name ? rule : old)) : [...policy.rules, rule],
  };
}

/** @param {Part & { defined: Scorer["rules"] }} props the pipeline's own rules are in plain words */
function Rules({ scorer, path, policy, propose, defined }) {
  const { data: quality } = useLive(`v1/quality/${path}?wait_ms=0`, { every: 2000 });
  /** @param {Rule} rule */
  const row = (rule) => {
    const { name, shadow } = rule;
    const figures = Object.entries((shadow ? quality?.shadow_rules : quality?.rules) ?? {}).find(
      ([known]) => known === name,
    )?.[1];
    const others = policy.rules.filter((other) => other !== rule);
    const summary = shadow ? `${name} decides` : `${name} goes to shadow`;
    return [
      [name, " ", shadow && badge("shadow", "warn")],
      [
        code(rule.when),
        defined
          .filter(({ reason }) => rule.when === `pipeline_rule(${JSON.stringify(reason)})`)
          .map(({ condition }) => note(condition)),
      ],
      [rule.overrule ? "always " : "at least ", verdict(scorer, rule.decision)],
      anchor(
        link("decisions", { scorer: scorer.name, rule: name }),
        quality ? number(figures?.fired ?? 0, 12) : "find",
      ),
      share(figures?.precision ?? null),
      h(
        "div",
        { class: "row" },
        anchor(here({ edit: name, when: null }), "Edit"),
        action(shadow ? "Let it decide" : "To shadow", () =>
          propose({ summary, rule: name, policy: withRule(policy, { ...rule, shadow: !shadow }) }),
        ),
        action("Remove", () => propose({ summary: `without ${name}`, policy: { ...policy, rules: others } })),
      ),
    ];
  };
  const headings = ["Rule", "Condition", "Decision", "#Fired", "#Precision", ""];
  return h(
    "div",
    { id: "rules" },
    card(
      "Rules",
      policy.rules.length ? table(headings, policy.rules.map(row)) : empty("There are no rules. Write one below."),
    ),
  );
}

/** @param {Part & { params: URLSearchParams, names: Record<string, string> }} props */
function RuleForm({ scorer, policy, propose, params, names }) {
  const old = policy.rules.find(({ name }) => name === params.get("edit"));
  const decisions = [...new Set([...scorer.thresholds, ...scorer.rules].map(({ decision }) => decision))];
  const gravest = scorer.thresholds.at(-1)?.decision ?? decisions.at(-1);
  /** @type {Field[]} */
  const fields = [
    { name: "name", label: "Name", required: true, value: old?.name },
    {
      name: "when",
      label: "Condition",
      required: true,
      wide: true,
      value: old?.when ?? params.get("when"),
      hint: "amount > 200 && listed('cards', card_id)",
    },
    {
      name: "effect",
      label: "Decides",
      required: true,
      options: ["at least", "always"],
      value: old?.overrule ? "always" : "at least",
    },
    {
      name: "decision",
      label: "Decision",
      required: true,
      options: decisions.length ? decisions : undefined,
      value: old?.decision ?? gravest,
    },
    {
      name: "mode",
      label: "Runs",
      required: true,
      options: ["live", "in shadow"],
      value: old?.shadow ? "in shadow" : "live",
    },
    ...SCOPE,
  ];
  /** @param {Record<string, string>} given */
  const submit = ({ name, when, decision, effect, mode, ...scope }) => {
    const rule = { name, when, decision, overrule: effect === "always", shadow: mode !== "live" };
    const renamed = { ...policy, rules: policy.rules.map((one) => (one === old ? { ...one, name } : one)) };
    if (name !== old?.name && policy.rules.some((one) => one.name === name))
      throw new Error("Another rule has this name.");
    propose(
      { summary: `${old ? "a change to" : "the new rule"} ${name}`, rule: name, policy: withRule(renamed, rule) },
      scope,
    );
    return null;
  };
  return card(
    old ? `Edit ${old.name}` : "A new rule",
    form({
      name: `rule ${scorer.name} ${policy.version}`,
      fields,
      button: "Backtest",
      action: submit,
      answer: () => null,
    }),
    note(
      "Conditions are CEL. Besides ",
      code("listed('LIST', value)"),
      " and ",
      code("missing('NAME')"),
      ", they may use ",
      listed(Object.keys(names).map(code)),
      ".",
    ),
  );
}

/** @param {Part} props */
function Thresholds({ scorer, policy, propose }) {
  const fields = policy.thresholds.map(({ from, decision }, index) => ({
    name: `step ${index}`,
    label: `${decision} from`,
    required: true,
    value: String(from),
  }));
  /** @param {Record<string, string>} given */
  const submit = (given) => {
    const thresholds = policy.thresholds.map(({ decision }, index) => ({
      from: Number(given[`step ${index}`].replace(",", ".")),
      decision,
    }));
    propose({ summary: "other thresholds", policy: { ...policy, thresholds } }, given);
    return null;
  };
  const { rollout, models = {} } = policy;
  return card(
    "Thresholds",
    fields.length
      ? [
          note("Below them all: ", verdict(scorer, policy.otherwise ?? null)),
          form({
            name: `thresholds ${scorer.name}`,
            fields: [...fields, ...SCOPE],
            button: "Backtest these",
            action: submit,
            answer: () => null,
          }),
        ]
      : note("There are none."),
    Object.entries(models).map(([model, own]) =>
      note(
        `${model} has its own: `,
        own.thresholds.map(({ from, decision }) => `${decision} from ${from}`).join(", "),
        ".",
      ),
    ),
    rollout &&
      note(
        toModel(scorer.name, rollout.model),
        ` decides for ${percent(rollout.share)} of the keys of ${rollout.key}.`,
      ),
  );
}

/** @param {ScorerPage} page */
export default function PolicyPage({ scorer: given, path, picker, params, catalog }) {
  const defined = catalog.scorers.find(({ name }) => name === given.name)?.rules ?? [];
  const live = useLive(`v1/policies/${path}`, { every: 2000 });
  const history = useLive(`v1/policies/${path}/history`, { every: 2000 });
  const amount = useAmounts(path).data?.amounts.at(0);
  const [open, setOpen] = useState(/** @type {{ proposal: Proposal, scope?: Record<string, string> } | null} */ (null));
  const [restoring, restore] = useState(0);
  const close = () => {
    setOpen(null);
    restore(0);
    live.reload();
    history.reload();
    location.replace(here({ edit: null, when: null }));
  };
  const rollBack = () => call(`v1/policies/${path}/rollback`, { body: { to: restoring } }).then(close);
  return [
    title(
      "Policy",
      `The thresholds and rules of ${given.name}${live.data ? `. Version ${live.data.version} is in force.` : ""}`,
      live,
    ),
    picker && card(null, picker),
    shown(live, (policy) => {
      const scorer = under(given, policy);
      /** @type {Part} */
      const part = { scorer, path, policy, propose: (proposal, scope) => setOpen({ proposal, scope }) };
      const versions = (history.data?.versions ?? []).map(({ version, at, by, why, restores }) => [
        version,
        stamp(at),
        by,
        [restores != null && `Back to version ${restores}. `, why],
        version === policy.version ? badge("in force", "good") : action("Go back to this", () => restore(version)),
      ]);
      return [
        h(Rules, { ...part, defined }),
        h(RuleForm, { ...part, params, names: history.data?.names ?? {} }),
        open && h(Proposed, { ...open, scorer, path, amount, close }),
        h(Thresholds, part),
        card(
          "History",
          restoring > 0 &&
            h(Question, {
              question: `Put version ${restoring} in force again, on every instance?`,
              button: "Go back",
              action: rollBack,
              cancel: () => restore(0),
            }),
          h("div", { class: "tall" }, table(["Version", "From (UTC)", "By", "Why", ""], versions)),
        ),
      ];
    }),
  ];
}
