package dev.freshet.engine.online;

import dev.freshet.decoding.EventDecoder;
import dev.freshet.decoding.ObjectDecoder;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Expression;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.SourceSpec;
import dev.freshet.definition.Warnings;
import dev.freshet.engine.control.InForce;
import dev.freshet.error.RequestException;
import dev.freshet.planner.Plan;
import dev.freshet.planner.Roles;
import dev.freshet.planner.Selection;
import dev.freshet.store.value.ValueType;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Some features to read, with the decoders that take their keys and event fields from a request's JSON objects. */
public final class ReadPlan {
    private record Narrowed(InForce inForce, ReadPlan plan) {}

    private final Plan plan;
    private final Warnings unread;
    private final Roles roles;
    private final Selection selection;
    private final List<ColumnSpec> keys;
    private final List<String> keyNames;
    private final List<ColumnSpec> columns;
    private final ObjectDecoder keyDecoder;
    private final Set<String> optionalKeys;
    private final Map<String, ObjectDecoder> fieldDecoders = new HashMap<>();
    private final List<Expression.Field> requiredFields;
    private final List<RoleChoice> choices;
    private final Map<Set<String>, ReadPlan> byFields = new ConcurrentHashMap<>();
    private volatile @Nullable Narrowed narrowed;

    public ReadPlan(Plan plan, List<FeatureSpec> features, Roles roles, Set<String> optionalKeys) {
        this(plan, features, roles, optionalKeys, List.of(), Warnings.NONE);
    }

    private ReadPlan(
            Plan plan,
            List<FeatureSpec> features,
            Roles roles,
            Set<String> optionalKeys,
            List<Expression> requiredRoles,
            Warnings unread) {
        this.unread = unread;
        this.plan = plan;
        this.roles = roles;
        selection = plan.select(features);
        this.optionalKeys = optionalKeys;
        keys = selection.lookups().stream()
                .flatMap(lookup -> lookup.entities().stream()
                        .filter(entity -> !lookup.computed().containsKey(entity)))
                .distinct()
                .map(plan::entity)
                .toList();
        keyNames = keys.stream().map(ColumnSpec::name).toList();
        keyDecoder = new ObjectDecoder(keys, ZoneOffset.UTC, key -> true);
        requiredFields = requiredRoles.stream()
                .flatMap(RoleChoice::fieldsOf)
                .filter(field -> plan.columnOf(field).required())
                .toList();
        choices = roles.in(features).entrySet().stream()
                .map(entity -> new RoleChoice(plan, plan.entity(entity.getKey()), entity.getValue(), roles.ofEvents()))
                .filter(choice -> !choice.fields().isEmpty())
                .toList();
        Set<ColumnSpec> used = selection.fields().stream().map(plan::columnOf).collect(Collectors.toSet());
        columns = Stream.of(keys.stream(), used.stream(), choices.stream().flatMap(choice -> choice.fields().stream()))
                .flatMap(some -> some)
                .distinct()
                .map(ColumnSpec::optional)
                .toList();
        for (Expression.Field field : selection.fields()) {
            SourceSpec source = plan.source(field.source()).spec();
            fieldDecoders.computeIfAbsent(
                    source.name(),
                    name -> new ObjectDecoder(source.columns(), ZoneId.of(source.zone()), used::contains));
        }
    }

    /** The plan that reads an object. Where it describes an event, that takes keys from its fields, as a score does. */
    public ReadPlan forObject(byte[] json) {
        if (choices.isEmpty()) {
            return this;
        }
        Set<String> entities = choices.stream()
                .filter(choice -> choice.takesFields(json))
                .map(choice -> choice.key().name())
                .collect(Collectors.toSet());
        return entities.isEmpty() ? this : byFields.computeIfAbsent(entities, this::takingFields);
    }

    private ReadPlan takingFields(Set<String> entities) {
        return new ReadPlan(
                plan,
                selection.features().stream()
                        .map(feature -> new FeatureSpec(feature.name(), roles.bind(feature.expression(), entities)))
                        .toList(),
                Roles.NONE,
                optionalKeys,
                roles.in(selection.features()).entrySet().stream()
                        .filter(entity -> entities.contains(entity.getKey()) && !optionalKeys.contains(entity.getKey()))
                        .flatMap(entity -> entity.getValue().stream())
                        .toList(),
                unread);
    }

    /** The plan that reads only the features that are whole. The others keep their places. */
    public ReadPlan within(InForce inForce) {
        Narrowed known = narrowed;
        if (known == null || known.inForce() != inForce) {
            known = new Narrowed(inForce, narrowedTo(inForce));
            narrowed = known;
        }
        return known.plan();
    }

    private ReadPlan narrowedTo(InForce inForce) {
        List<FeatureSpec> features = new ArrayList<>(selection.features());
        Warnings left = Warnings.NONE;
        for (int index = 0; index < features.size(); index++) {
            InForce.State state = inForce.stateOf(plan, features.get(index));
            if (state != InForce.State.WHOLE) {
                left = left.with(
                        index, state == InForce.State.DROPPED ? Warnings.Kind.UNAVAILABLE : Warnings.Kind.BACKFILLING);
                features.set(
                        index,
                        new FeatureSpec(features.get(index).name(), new Expression.Constant(false, ValueType.BOOLEAN)));
            }
        }
        return left.equals(Warnings.NONE) ? this : new ReadPlan(plan, features, roles, optionalKeys, List.of(), left);
    }

    /** Why some features are not read. */
    Warnings unread() {
        return unread;
    }

    /** The fields of an event that can stand in place of a key. */
    public List<ColumnSpec> fieldsFor(ColumnSpec key) {
        return choices.stream()
                .filter(choice -> choice.key().equals(key))
                .flatMap(choice -> choice.fields().stream())
                .toList();
    }

    public Selection selection() {
        return selection;
    }

    /** The keys and the fields of an event that an object may give, none of them required. */
    public List<ColumnSpec> columns() {
        return columns;
    }

    /** The columns that an object is expected to give, since no other can replace them. */
    public List<ColumnSpec> expected() {
        return Stream.concat(
                        keys.stream().filter(key -> fieldsFor(key).isEmpty()),
                        selection.fields().stream().map(plan::columnOf))
                .map(ColumnSpec::optional)
                .distinct()
                .toList();
    }

    /** The keys that an object gives. */
    public List<ColumnSpec> keys() {
        return keys;
    }

    /** The selection's inputs, with the fields that the object gives. */
    public @Nullable Object[] inputsFrom(byte[] json) {
        @Nullable Object[] inputs = selection.newInputs();
        fieldDecoders.forEach((source, decoder) -> {
            @Nullable Object[] values = decoder.decode(json);
            for (int i = 0; i < selection.fields().size(); i++) {
                Expression.Field field = selection.fields().get(i);
                inputs[i] = field.source().equals(source) ? values[field.column()] : inputs[i];
            }
        });
        for (Expression.Field field : requiredFields) {
            if (inputs[selection.fields().indexOf(field)] == null) {
                throw RequestException.badInput(
                        "the field '" + plan.columnOf(field).label()
                                + "' is required, but missing; give all the fields that hold an entity's keys, or none");
            }
        }
        return inputs;
    }

    /** What gives each entity's key in the object, or null for an optional one that it lacks. */
    public Function<String, @Nullable Object> keysFrom(byte[] json) {
        @Nullable Object[] given = keyDecoder.decode(json);
        for (int i = 0; i < given.length; i++) {
            EventDecoder.requireKeyLength(keys.get(i), given[i]);
            if (given[i] == null && !optionalKeys.contains(keys.get(i).name())) {
                throw RequestException.badInput("the key '" + keys.get(i).name() + "' is required, but missing");
            }
        }
        return entity -> given[keyNames.indexOf(entity)];
    }
}
