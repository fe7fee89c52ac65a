package dev.freshet.engine.control;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Each scorer's models, and which are chosen. It is safe for many threads. */
public final class ModelRegistry {
    /** The changes to a choice. */
    public enum Action {
        /** An instance has started with a model. That counts only until one is deployed. */
        START,
        DEPLOY,
        SHADOW,
        END_SHADOW,
        ROLL_BACK,
        /** The first model for some features is rolled back, so the features before them decide again. */
        WITHDRAW
    }

    /** A model, numbered from 1 in the order in which its scorer was given them. */
    public record Stored(int version, ControlRecord.ModelStored file) {
        /** What scores call it. */
        public String name() {
            return file.file() + "@v" + version + ":" + file.sha256().substring(0, 12);
        }
    }

    /**
     * The choice for one scorer with one set of inputs.
     *
     * @param history the live models, the current one last
     * @param deployed whether a command has chosen that one
     */
    public record Choice(List<Stored> history, @Nullable Stored shadow, boolean deployed) {
        static final Choice NONE = new Choice(List.of(), null, false);

        public @Nullable Stored live() {
            return history.isEmpty() ? null : history.get(history.size() - 1);
        }

        Choice after(Action action, @Nullable Stored model) {
            return switch (action) {
                case START -> deployed ? this : new Choice(List.of(requireNonNull(model)), shadow, false);
                case DEPLOY ->
                    new Choice(
                            Objects.equals(model, live())
                                    ? history
                                    : Stream.concat(history.stream(), Stream.of(requireNonNull(model)))
                                            .toList(),
                            Objects.equals(model, shadow) ? null : shadow,
                            true);
                case WITHDRAW -> new Choice(List.of(), shadow, true);
                case SHADOW, END_SHADOW -> new Choice(history, model, deployed);
                case ROLL_BACK ->
                    history.size() < 2 ? this : new Choice(history.subList(0, history.size() - 1), shadow, true);
            };
        }
    }

    private final Map<String, List<Stored>> stored = new HashMap<>();
    private final Map<List<String>, Choice> choices = new HashMap<>();

    synchronized void apply(ControlRecord.ModelStored file) {
        if (withHash(file.scorer(), file.sha256()) == null) {
            List<Stored> all = stored.computeIfAbsent(file.scorer(), scorer -> new ArrayList<>());
            all.add(new Stored(all.size() + 1, file));
        }
    }

    synchronized void apply(ControlRecord.ModelChosen chosen) {
        Stored model = chosen.model() == 0 ? null : allOf(chosen.scorer()).get(chosen.model() - 1);
        choices.put(
                List.of(chosen.scorer(), chosen.inputs()),
                choiceOf(chosen.scorer(), chosen.inputs()).after(chosen.action(), model));
    }

    public synchronized List<Stored> allOf(String scorer) {
        return List.copyOf(stored.getOrDefault(scorer, List.of()));
    }

    public synchronized @Nullable Stored withHash(String scorer, String sha256) {
        return allOf(scorer).stream()
                .filter(model -> model.file().sha256().equals(sha256))
                .findAny()
                .orElse(null);
    }

    /** Whether a scorer has had live models, but none for these inputs. */
    public synchronized boolean lacksModel(String scorer, String inputs) {
        return choiceOf(scorer, inputs).live() == null
                && choices.entrySet().stream()
                        .anyMatch(choice -> choice.getKey().get(0).equals(scorer)
                                && choice.getValue().live() != null);
    }

    public synchronized Choice choiceOf(String scorer, String inputs) {
        return choices.getOrDefault(List.of(scorer, inputs), Choice.NONE);
    }
}
