package dev.freshet.engine.control;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.freshet.planner.FormatOneManifest;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * A record of the control topic. Records are only ever added, and their order settles every race. A version's id is the
 * offset of its {@link Founded}.
 */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
@JsonSubTypes({
    @JsonSubTypes.Type(name = "founded", value = ControlRecord.Founded.class),
    @JsonSubTypes.Type(name = "revised", value = ControlRecord.Revised.class),
    @JsonSubTypes.Type(name = "subscribed", value = ControlRecord.Subscribed.class),
    @JsonSubTypes.Type(name = "archiving", value = ControlRecord.Archiving.class),
    @JsonSubTypes.Type(name = "announced", value = ControlRecord.Announced.class),
    @JsonSubTypes.Type(name = "cut_over", value = ControlRecord.CutOver.class),
    @JsonSubTypes.Type(name = "finished", value = ControlRecord.Finished.class),
    @JsonSubTypes.Type(name = "removed", value = ControlRecord.Removed.class),
    @JsonSubTypes.Type(name = "model_stored", value = ControlRecord.ModelStored.class),
    @JsonSubTypes.Type(name = "model_chosen", value = ControlRecord.ModelChosen.class),
    @JsonSubTypes.Type(name = "referenced", value = ControlRecord.Referenced.class),
    @JsonSubTypes.Type(name = "erased", value = ControlRecord.Erased.class),
    @JsonSubTypes.Type(name = "defined", value = RevisionRecord.Defined.class),
    @JsonSubTypes.Type(name = "joined", value = RevisionRecord.Joined.class),
    @JsonSubTypes.Type(name = "settling", value = RevisionRecord.Settling.class),
    @JsonSubTypes.Type(name = "settled", value = RevisionRecord.Settled.class),
    @JsonSubTypes.Type(name = "backfilled", value = RevisionRecord.Backfilled.class),
    @JsonSubTypes.Type(name = "unused", value = RevisionRecord.Unused.class),
    @JsonSubTypes.Type(name = "dropped", value = RevisionRecord.Dropped.class)
})
public sealed interface ControlRecord
        permits RevisionRecord,
                ControlRecord.Founded,
                ControlRecord.Revised,
                ControlRecord.Subscribed,
                ControlRecord.Archiving,
                ControlRecord.Announced,
                ControlRecord.CutOver,
                ControlRecord.Finished,
                ControlRecord.Removed,
                ControlRecord.ModelStored,
                ControlRecord.ModelChosen,
                ControlRecord.Referenced,
                ControlRecord.Erased {
    /** Adds it to the state, given its offset in the topic. */
    void applyTo(ControlState state, long offset);

    /**
     * A version has begun.
     *
     * @param shared the topics of ours that it has in common with other versions, the inboxes among them
     */
    record Founded(
            String name,
            int partitions,
            long at,
            FormatOneManifest manifest,
            List<String> inboxes,
            List<String> shared,
            List<String> feeds)
            implements ControlRecord {
        @Override
        public void applyTo(ControlState state, long offset) {
            state.versions().apply(offset, this);
        }
    }

    /**
     * The first release has changed a version's definitions in place.
     *
     * @param replaces the offset of the control record with its last manifest
     */
    record Revised(long version, long replaces, FormatOneManifest manifest) implements ControlRecord {
        @Override
        public void applyTo(ControlState state, long offset) {
            state.versions().apply(offset, this);
        }
    }

    /**
     * A version reads a user's topic.
     *
     * @param scoredFrom the records below these were there before the deployment, and are only counted
     * @param archivedBelow it takes the records below these from the archive
     * @param truncated the partitions whose earliest records neither the topic nor the archive had any more
     * @param broken those whose archive ended before their first record
     */
    record Subscribed(
            long version,
            String topic,
            String archive,
            List<String> sources,
            Offsets scoredFrom,
            Offsets archivedBelow,
            Set<Integer> truncated,
            Set<Integer> broken)
            implements ControlRecord {
        @Override
        public void applyTo(ControlState state, long offset) {
            state.versions().apply(offset, this);
        }

        /** Whether it takes any record from the archive. */
        public boolean usesArchive() {
            return archivedBelow.byPartition().stream().anyMatch(offset -> offset > 0);
        }
    }

    /** From now on a user's topic is archived, by whichever version publishes. */
    record Archiving(String topic, String archive) implements ControlRecord {
        @Override
        public void applyTo(ControlState state, long offset) {
            state.versions().apply(this);
        }
    }

    /** A version is to take over publishing, at offsets that are still to be fixed. */
    record Announced(long version) implements ControlRecord {
        @Override
        public void applyTo(ControlState state, long offset) {
            state.versions().apply(offset, this);
        }
    }

    /**
     * Those offsets.
     *
     * @param announcement the offset of its control record
     */
    record CutOver(long announcement, Map<String, Offsets> from) implements ControlRecord {
        @Override
        public void applyTo(ControlState state, long offset) {
            state.versions().apply(this);
        }
    }

    /** A version has published all that is below the cut-over of this announcement. */
    record Finished(long version, long announcement) implements ControlRecord {
        @Override
        public void applyTo(ControlState state, long offset) {
            state.versions().apply(this);
        }
    }

    /**
     * A version is gone.
     *
     * @param read how far it had come
     */
    record Removed(long version, Map<String, Offsets> read) implements ControlRecord {
        @Override
        public void applyTo(ControlState state, long offset) {
            state.versions().apply(offset, this);
        }
    }

    /**
     * A model's file is in the models topic.
     *
     * @param offsets of its pieces
     */
    record ModelStored(String scorer, String file, String sha256, List<Long> offsets) implements ControlRecord {
        @Override
        public void applyTo(ControlState state, long offset) {
            state.models().apply(this);
        }
    }

    /**
     * A scorer's models change.
     *
     * @param inputs the fingerprint of its features
     * @param model a version, or 0 where the action takes none
     */
    record ModelChosen(String scorer, String inputs, ModelRegistry.Action action, int model) implements ControlRecord {
        @Override
        public void applyTo(ControlState state, long offset) {
            state.models().apply(this);
        }
    }

    /** A scorer's features are to be compared with these from now on. Without any, it has no reference. */
    record Referenced(String scorer, String origin, Map<String, Distribution> features) implements ControlRecord {
        @Override
        public void applyTo(ControlState state, long offset) {
            state.replaced()
                    .put(
                            scorer,
                            Objects.requireNonNullElse(
                                    state.references().put(scorer, this),
                                    new Referenced(scorer, "no reference", Map.of())));
        }
    }

    /**
     * An entity key's events up to a time no longer count.
     *
     * @param key encoded
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    record Erased(String entity, byte[] key, long at) implements ControlRecord {
        @Override
        public void applyTo(ControlState state, long offset) {
            state.erasures().add(this);
        }
    }
}
