package dev.freshet.policy.history;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.freshet.engine.decision.PipelinePolicy;
import dev.freshet.engine.decision.Policies;
import dev.freshet.engine.decision.Policy;
import dev.freshet.engine.time.PolicyTime;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.policy.lists.ListHistory;
import dev.freshet.policy.lists.Lists;
import dev.freshet.policy.rules.CompiledPolicy;
import dev.freshet.policy.rules.PolicyDocument;
import dev.freshet.policy.rules.PolicyReader;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/**
 * What the changes add up to, at any time. Every reader of the topic gives a change the same time: its record's, or just after
 * that of the change before. One thread writes, and any may read.
 */
public final class PolicyHistory implements Policies {
    static final ObjectMapper JSON = new ObjectMapper();

    /** One of a scorer's policies. */
    public static final class Version {
        private final int number;
        private final long at;
        private final long offset;
        private final Change.OfPolicy change;
        private final @Nullable PolicyDocument document;
        private final Map<ScorerPlan, CompiledPolicy> compiled = new ConcurrentHashMap<>();

        private Version(int number, long at, long offset, Change.OfPolicy change) {
            this.number = number;
            this.at = at;
            this.offset = offset;
            this.change = change;
            document = change.document() == null ? null : PolicyReader.read(change.document());
        }

        public int number() {
            return number;
        }

        /** From when it holds, or 0 for the pipeline's own. */
        public long at() {
            return at;
        }

        /** That of its record. */
        public long offset() {
            return offset;
        }

        public Change.OfPolicy change() {
            return change;
        }

        public PolicyDocument documentFor(ScorerPlan scorer) {
            return document != null ? document : PolicyDocument.of(scorer);
        }
    }

    private final Collection<ScorerPlan> scorers;
    private final Runnable catchUp;
    private final Lists lists = new Lists();
    private final Map<String, List<Version>> versions = new ConcurrentHashMap<>();
    private long lastApplied;
    private volatile long lastChange;

    /**
     * One without changes.
     *
     * @param scorers those whose latest policies are made ready before they hold
     * @param catchUp returns once all that has been written has been applied and published
     */
    public PolicyHistory(Collection<ScorerPlan> scorers, Runnable catchUp) {
        this.scorers = scorers;
        this.catchUp = catchUp;
    }

    /** Takes the next change. It holds for no event until it is published. */
    public void apply(long offset, long writtenAt, Change change) {
        lastApplied = Math.max(lastApplied + 1, writtenAt);
        if (change instanceof Change.OfPolicy policy) {
            List<Version> all = allOf(policy.scorer());
            if (policy.replaces() == null || policy.replaces() == all.size()) {
                all.add(new Version(all.size() + 1, lastApplied, offset, policy));
            }
        } else if (change instanceof Change.OfList listed) {
            ListHistory list = lists.toChange(listed.list());
            listed.entries()
                    .forEach(entry -> list.add(
                            entry.value(),
                            new ListHistory.Note(
                                    lastApplied, listed.by(), listed.removed(), entry.reason(), entry.expires())));
        }
    }

    /** Makes the changes so far hold for the events that arrive from now on. */
    public void publish() {
        if (lastChange != lastApplied) {
            scorers.forEach(scorer -> policyOf(scorer, versionAt(scorer.name(), lastApplied)));
            lastChange = lastApplied;
        }
    }

    public Lists lists() {
        return lists;
    }

    /** From the pipeline's own to the one that holds now. */
    public List<Version> versionsOf(String scorer) {
        return List.copyOf(allOf(scorer)).subList(0, latestOf(scorer).number);
    }

    public Version latestOf(String scorer) {
        return versionAt(scorer, lastChange);
    }

    private List<Version> allOf(String scorer) {
        List<Version> all = versions.get(scorer);
        return all != null
                ? all
                : versions.computeIfAbsent(
                        scorer,
                        any -> new CopyOnWriteArrayList<>(List.of(new Version(
                                Policy.FIRST,
                                0,
                                -1,
                                new Change.OfPolicy(scorer, null, "the pipeline", "", null, null)))));
    }

    private Version versionAt(String scorer, long time) {
        List<Version> all = allOf(scorer);
        int index = all.size() - 1;
        while (all.get(index).at > time) {
            index--;
        }
        return all.get(index);
    }

    public CompiledPolicy compiled(ScorerPlan scorer, Version version) {
        CompiledPolicy known = version.compiled.get(scorer);
        return known != null
                ? known
                : version.compiled.computeIfAbsent(
                        scorer, any -> new CompiledPolicy(version.number, version.documentFor(scorer), scorer, lists));
    }

    private Policy policyOf(ScorerPlan scorer, Version version) {
        return version.number == Policy.FIRST ? new PipelinePolicy(scorer) : compiled(scorer, version);
    }

    @Override
    public PolicyTime at(long now) {
        long last = lastChange;
        return last == 0 ? PolicyTime.START : new PolicyTime(last, now);
    }

    @Override
    public void await(PolicyTime time) {
        if (time.lastChange() > lastChange) {
            catchUp.run();
        }
    }

    @Override
    public Policy of(ScorerPlan scorer, PolicyTime time) {
        await(time);
        return time.isStart()
                ? new PipelinePolicy(scorer)
                : policyOf(scorer, versionAt(scorer.name(), time.lastChange()));
    }

    @Override
    public boolean hasRules(String scorer) {
        PolicyDocument latest = latestOf(scorer).document;
        return latest != null && !latest.rules().isEmpty();
    }
}
