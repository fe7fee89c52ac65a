// The types of the API's answers, each named with the Java type that writes it. No browser loads this file.
// A time that is a number is in milliseconds since 1970; one that is a string is in ISO 8601.

/**
 * What a path answers.
 * @template {string} Path
 * @typedef {Path extends "console/catalog" ? Catalog
 *   : Path extends "console/overview" ? Overview
 *   : Path extends `v1/policies/${string}/history` ? PolicyHistory
 *   : Path extends `v1/policies/${string}` ? Policy
 *   : Path extends `v1/quality/${string}` ? Quality
 *   : Path extends `v1/backtests/${string}` ? Backtest
 *   : Path extends `v1/scores/${string}/explain?${string}` ? Explanation
 *   : Path extends "v1/lists" ? { lists: { name: string, size: number }[] }
 *   : Path extends `v1/lists/${string}/${string}` ? { value: string, listed: boolean, history: ListChange[] }
 *   : Path extends `v1/lists/${string}` ? { size: number, entries: ListChange[], next: number | null }
 *   : Path extends `v1/labels/${string}` ? { accepted: number }
 *   : Path extends `console/dead-letters?${string}` ? Letters
 *   : Path extends "console/entity" ? EntityView
 *   : Path extends `v1/scores/${string}` ? Found
 *   : Path extends `console/sample/${string}` ? Sample
 *   : Path extends `v1/models/${string}` ? Models
 *   : Path extends `v1/score/${string}` ? Score
 *   : Path extends `v1/drift/${string}` ? DriftReport
 *   : unknown} Answer
 */

/** @typedef {{ type: string, title: string, status: number, detail: string }} Problem `Problems` */

/** @typedef {null | boolean | number | string | Json[] | { [name: string]: Json }} Json */
/** @typedef {"MISSING" | "EXPIRED" | "UNAVAILABLE" | "LAGGING" | "WARMING" | "BACKFILLING" | "TRUNCATED"} Status */

/**
 * @typedef {object} Catalog `Catalog`
 * @property {string[]} sources
 * @property {Column[]} entities
 * @property {Feature[]} features
 * @property {{ name: string, features: string[] }[]} services
 * @property {Scorer[]} scorers
 * @property {Record<string, Column[]>} events by source
 */

/** @typedef {{ name: string, type: string, required: boolean }} Column `Catalog.Column` */

/**
 * @typedef {object} Feature `Catalog.OfFeature`
 * @property {string} name
 * @property {string} type
 * @property {string} meaning
 * @property {string} description
 * @property {boolean} is_field
 * @property {string[]} sources
 * @property {string[]} services
 * @property {string[]} derived the features that are made from it
 * @property {string[]} publications
 * @property {string[]} scorers those whose model is given it
 * @property {string[]} ruled the scorers whose rules use it
 */

/**
 * @typedef {object} Scorer `Catalog.OfScorer`
 * @property {string} name
 * @property {string} service
 * @property {string | null} positive_class
 * @property {{ from: number | null, decision: string }[]} thresholds
 * @property {{ reason: string, condition: string, decision: string, overrules: boolean }[]} rules
 * @property {string | null} source
 * @property {string[]} entities those that its decisions name
 * @property {Column[]} event empty for a scorer that only ranks
 */

/**
 * @typedef {object} Overview `Overview`
 * @property {string} name
 * @property {string} version
 * @property {number} now
 * @property {boolean} kafka_answers
 * @property {Source[]} sources
 * @property {Partial<Record<string, Speed>>} calls by kind of call; empty before the first sample
 * @property {Moment[]} moments oldest first
 * @property {{ partitions: number, instances: Instance[] }} cluster
 * @property {Record<Reason, number>} dead_letters the open ones
 * @property {IndexLag} dead_letter_index
 * @property {Revision[]} revisions
 * @property {{ at: number, text: string }[]} changes
 */

/**
 * @typedef {object} Revision `RevisionStatus`
 * @property {number} revision
 * @property {string} fingerprint
 * @property {"waiting" | "backfilling" | "in force" | "kept"} state
 * @property {string[]} features
 * @property {number} read
 * @property {number} total
 * @property {number | null} seconds_left
 * @property {string | null} kept_until
 */

/**
 * @typedef {object} Source `Overview.OfSource`
 * @property {string} name
 * @property {number} rate
 * @property {number} events
 * @property {number} late
 * @property {number} mean_lateness_ms
 * @property {number} greatest_lateness_ms
 * @property {number | null} watermark
 * @property {number | null} lag_ms
 * @property {number} max_lag_ms
 * @property {string | null} held_back_by
 */

/** @typedef {{ rate: number, median_ms: number | null, tail_ms: number | null }} Speed `Overview.Speed` */

/**
 * @typedef {object} Moment `Overview.Moment`
 * @property {number} at
 * @property {Partial<Record<string, number>>} events rates by source
 * @property {Partial<Record<string, Speed>>} calls
 */

/**
 * @typedef {object} Instance `ClusterStatus.Member`
 * @property {string} address
 * @property {boolean} reachable
 * @property {{ partition: number, role: Role, lag_ms: number | null }[]} replicas
 * @property {{ stage: string, partition: number, restored: number, total: number }[]} restores
 * @property {{ scorer: string, live: string, shadow: string | null }[]} models
 */

/** @typedef {"active" | "standby" | "restoring"} Role */

/**
 * `DeadLetter`. Its other fields show the event, and depend on the reason.
 * @typedef {{ source: string, reason: Reason, detail: string, reported_at: string, [evidence: string]: Json }} DeadLetter
 */

/**
 * @typedef {object} Letters `Indexes.Letters`
 * @property {Record<Reason, number>} counts
 * @property {DeadLetter[]} letters
 * @property {string | null} next
 * @property {IndexLag} index
 */

/** @typedef {{ lag_ms: number | null, remaining: number }} IndexLag `TopicFollower.Lag` */

/** @typedef {"INVALID" | "TOO_OLD" | "CONFLICT" | "UNSCORED" | "DELETED"} Reason */

/**
 * @typedef {object} EntityView `EntityView`
 * @property {number} as_of
 * @property {Record<string, Json>} values
 * @property {Record<string, Status>} statuses only of the features that need a warning
 * @property {boolean} stale
 * @property {number | null} lag_ms
 * @property {Timeline[]} timelines
 */

/**
 * @typedef {object} Timeline
 * @property {string} name
 * @property {string} title
 * @property {string} source
 * @property {string[]} columns
 * @property {number[]} categories the columns whose numbers are no quantities
 * @property {TimelineWindow[]} windows
 * @property {number} limit the most events that are sent
 * @property {TimelineEvent[] | null} events newest first; null if no instance has a copy of the key
 */

/**
 * @typedef {object} TimelineWindow
 * @property {number | null} after
 * @property {number} through
 * @property {number | null} session
 * @property {number | null} most
 * @property {number | null} since the column that is true for the events which restart it
 * @property {string[]} features
 */

/** @typedef {[time: number, id: string | null, ...cells: Json[]]} TimelineEvent */

/**
 * @typedef {object} Score `Outcome.Score`
 * @property {number | string | null} id
 * @property {string} event_time
 * @property {Keys} [keys]
 * @property {number | null} score
 * @property {string | null} decision
 * @property {string} model
 * @property {number} [policy]
 * @property {string[]} [shadow_rules]
 * @property {string[]} [undecided_rules]
 * @property {true} [rollout]
 * @property {Record<string, Json>} [fields]
 * @property {Record<string, Json>} [also_read]
 * @property {boolean} late
 * @property {true} [fallback]
 * @property {true} [timed_out]
 * @property {boolean} [prompt] only of the decision for an event of a topic
 * @property {string[]} [reasons]
 * @property {{ model: string, score: number | null, decision: string | null, error?: string }} [shadow]
 * @property {Record<string, Json>} features
 * @property {Record<string, Status>} statuses only of the features that need a warning
 * @property {boolean} [stale] only in the answer to a call and in a prompt decision, as is the lag
 * @property {number | null} [lag_ms]
 * @property {string} [token] only in the answer to a recorded call
 */

/** @typedef {Record<string, number | string>} Keys by entity, or by entity, a dot and a column */

/**
 * @typedef {object} Decision `Decision`
 * @property {string} id
 * @property {string} event_time
 * @property {Keys} keys
 * @property {string | null} decision
 * @property {0 | 1 | null} label
 * @property {Score[]} returned
 * @property {Score[]} in_stream
 */

/** @typedef {{ decisions: Decision[], next: string | null, kept_since: string, index: IndexLag }} Found `Indexes.Found` */

/** @typedef {{ live: string | null, shadow: string | null, stored: string[], behind: string[] }} Models `Changes.ModelStatus` */

/** @typedef {{ rows: number, scores: number[], comparisons: Comparison[] }} Sample `ScoreLog.Latest` */

/**
 * @typedef {object} Comparison `ScoreLog.Comparison`
 * @property {string} live
 * @property {string} shadow
 * @property {number[]} scores the shadow's
 * @property {{ live: string, shadow: string, count: number }[]} pairs
 */

/**
 * @typedef {object} DriftReport `Drift.Report`
 * @property {string} scorer
 * @property {number} rows
 * @property {string | null} since
 * @property {string | null} reference
 * @property {string | null} replaced what an undo brings back
 * @property {FeatureDrift[]} features
 */

/**
 * @typedef {object} FeatureDrift `Drift.OfFeature`
 * @property {string} name
 * @property {string} type
 * @property {number} missing
 * @property {number | null} psi
 * @property {Distribution} latest
 * @property {Distribution | null} reference
 */

/** @typedef {{ edges: number[], categories: string[], counts: number[] }} Distribution `Distribution` */

/** @typedef {{ from: number, decision: string }} Threshold */
/** @typedef {{ name: string, when: string, decision: string, overrule?: boolean, shadow?: boolean }} Rule */
/** @typedef {{ by: string, at: string | null, why: string, restores: number | null }} PolicyChange */

/**
 * @typedef {object} Policy `PolicyDocument`
 * @property {number} version
 * @property {PolicyChange} changed
 * @property {string} [otherwise]
 * @property {Threshold[]} thresholds
 * @property {Rule[]} rules
 * @property {Record<string, { thresholds: Threshold[] }>} [models]
 * @property {{ model: string, share: number, key: string }} [rollout]
 */

/** @typedef {{ names: Record<string, string>, versions: (PolicyChange & { version: number })[] }} PolicyHistory */

/** @typedef {{ value: string, at: string, by: string, removed: boolean, reason: string | null, expires: string | null }} ListChange */

/**
 * @typedef {object} Figures `Figures`
 * @property {number} events
 * @property {number} [flagged] a rule has the next instead
 * @property {number} [fired]
 * @property {number} labelled
 * @property {number} positives
 * @property {number | null} precision
 * @property {number | null} recall
 * @property {number | null} auc
 * @property {number | null} average_precision
 * @property {{ caught: number, missed: number, wrongly_flagged: number, wrongly_declined: number }} [money]
 */

/**
 * @typedef {object} QualityParts `QualityReport`
 * @property {(Figures & { day: string, mature?: boolean })[]} days
 * @property {Record<string, Figures>} models
 * @property {Record<string, Figures>} shadows
 * @property {Record<string, Figures>} policies
 * @property {Record<string, Figures>} rules
 * @property {Record<string, Figures>} shadow_rules
 * @property {string} [mature_before]
 * @property {number} [assumed_genuine]
 * @property {number} unmatched_labels
 * @property {number} refused_labels
 * @property {string[]} amounts
 * @property {string} kept_since
 * @property {IndexLag} index
 */

/** @typedef {Figures & QualityParts} Quality */

/**
 * @typedef {object} BacktestParts `Backtest`
 * @property {Figures} before
 * @property {number} changed
 * @property {{ from: string, to: string, events: number, labelled: number, positives: number, amount?: number, examples: { id: string, event_time: string }[] }[]} changes
 * @property {Record<string, Figures>} rules
 * @property {(Figures & { from: number })[]} thresholds
 * @property {string | null} first_event
 * @property {string | null} last_event
 * @property {number} lacking_inputs
 * @property {boolean} complete
 * @property {string[]} warnings
 */

/** @typedef {Figures & BacktestParts} Backtest */

/**
 * @typedef {object} Explanation `Explanation`
 * @property {number} score
 * @property {Record<string, Json>} features
 * @property {string} [unexplained] without it, it has the rest
 * @property {number} baseline
 * @property {Record<string, number>} contributions
 * @property {number} contributions_error
 * @property {Record<string, Json>} baseline_features
 * @property {string} baseline_origin
 */

export {};
