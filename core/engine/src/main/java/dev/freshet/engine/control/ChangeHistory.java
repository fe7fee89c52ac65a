package dev.freshet.engine.control;

import dev.freshet.planner.Difference;
import dev.freshet.planner.Lineage;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A deployment's latest changes, in words. It is safe for many threads. */
public final class ChangeHistory {
    private static final int KEPT = 50;

    /** One change, at a wall time. */
    public record Entry(long at, String text) {}

    private final Deque<Entry> entries = new ArrayDeque<>();

    /** The newest first. */
    public synchronized List<Entry> latest() {
        return List.copyOf(entries);
    }

    /** Takes a control record that has yet to be applied. */
    synchronized void note(long at, ControlRecord record, Versions versions, ModelRegistry models) {
        String text = record instanceof ControlRecord.ModelChosen chosen
                ? describe(chosen, models)
                : describe(record, versions);
        if (text != null) {
            // Many keys may be erased at once, and many instances may start with one model.
            if (!entries.isEmpty() && entries.getFirst().text().equals(text)) {
                entries.removeFirst();
            }
            entries.addFirst(new Entry(at, text));
        }
        if (entries.size() > KEPT) {
            entries.removeLast();
        }
    }

    private static String describe(ControlRecord.ModelChosen chosen, ModelRegistry models) {
        String model = chosen.model() == 0
                ? ""
                : models.allOf(chosen.scorer()).get(chosen.model() - 1).name();
        return "Scorer " + chosen.scorer()
                + switch (chosen.action()) {
                    case START -> " was started with " + model;
                    case DEPLOY -> " went live with " + model;
                    case SHADOW -> " got the shadow " + model;
                    case END_SHADOW -> " ended its shadow";
                    case ROLL_BACK, WITHDRAW -> " was rolled back";
                };
    }

    private static @Nullable String describe(ControlRecord record, Versions versions) {
        if (record instanceof ControlRecord.Founded founded && versions.named(founded.name()) == null) {
            return "Version " + founded.name() + " was founded";
        } else if (record instanceof ControlRecord.Revised revised) {
            return about(
                    versions,
                    revised.version(),
                    version -> version.manifestId() != revised.replaces()
                            ? null
                            : " now "
                                    + Difference.changes(
                                                    version.manifest().definitions(),
                                                    revised.manifest().definitions())
                                            .stream()
                                            .map(Difference.Change::describe)
                                            .collect(Collectors.joining("; ")));
        } else if (record instanceof RevisionRecord change) {
            return about(versions, change.version(), version -> describe(change, versions.revisionsOf(version.id())));
        } else if (record instanceof ControlRecord.CutOver) {
            Versions.Handover handover = versions.announced();
            return handover == null ? null : about(versions, handover.version(), version -> " took over publishing");
        } else if (record instanceof ControlRecord.Removed removed) {
            return about(versions, removed.version(), version -> " was removed");
        } else if (record instanceof ControlRecord.Referenced reference) {
            return "Scorer " + reference.scorer()
                    + (reference.features().isEmpty()
                            ? " gave up its reference"
                            : " took " + reference.origin() + " as its reference");
        }
        return record instanceof ControlRecord.Erased erased ? "Keys of " + erased.entity() + " were erased" : null;
    }

    private static @Nullable String describe(RevisionRecord record, Revisions revisions) {
        Lineage lineage = revisions.lineage();
        if (record instanceof RevisionRecord.Defined defined
                && lineage != null
                && defined.after() == revisions.changedAt()) {
            return " now "
                    + Difference.changes(
                                    lineage.manifests()
                                            .get(lineage.manifests().size() - 1)
                                            .definitions(),
                                    defined.manifest().definitions())
                            .stream()
                            .map(Difference.Change::describe)
                            .collect(Collectors.collectingAndThen(
                                    Collectors.joining("; "),
                                    words -> words.isEmpty() ? "has another revision" : words));
        } else if (record instanceof RevisionRecord.Dropped dropped && dropped.after() == revisions.changedAt()) {
            return " dropped " + dropped.pieces().size() + " pieces of its state";
        }
        return record instanceof RevisionRecord.Backfilled whole
                ? " finished the backfill of revision " + whole.revision()
                : null;
    }

    private static @Nullable String about(Versions versions, long id, Function<Version, @Nullable String> words) {
        return versions.all().stream()
                .filter(version -> version.id() == id)
                .flatMap(version ->
                        Stream.ofNullable(words.apply(version)).map(rest -> "Version " + version.name() + rest))
                .findAny()
                .orElse(null);
    }
}
