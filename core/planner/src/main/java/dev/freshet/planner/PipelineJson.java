package dev.freshet.planner;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import dev.freshet.decoding.Json;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Expression;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.IndexSpec;
import dev.freshet.definition.Measure;
import dev.freshet.definition.Operation;
import dev.freshet.definition.Operations;
import dev.freshet.definition.Origin;
import dev.freshet.definition.PipelineSpec;
import dev.freshet.definition.ProtobufSpec;
import dev.freshet.definition.PublicationSpec;
import dev.freshet.definition.Resource;
import dev.freshet.definition.Scope;
import dev.freshet.definition.ScorerSpec;
import dev.freshet.definition.ServiceSpec;
import dev.freshet.definition.SourceSpec;
import dev.freshet.error.StartupException;
import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.aggregate.Custom;
import dev.freshet.store.timeline.WindowSpec;
import dev.freshet.store.value.ValueType;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A pipeline's definitions as JSON, which is how a {@link Manifest} holds them. The names of the records' components are part of
 * that form. A column is given by its name, so its place in an event can be chosen when the definitions are read.
 */
final class PipelineJson {
    private record Form(
            List<ColumnSpec> entities,
            List<SourceSpec> sources,
            List<FeatureSpec> features,
            List<ServiceSpec> services,
            List<ScorerSpec> scorers,
            List<PublicationSpec> publications,
            Map<String, Origin> origins,
            Map<String, String> protobufs,
            List<String> connected,

            @JsonInclude(JsonInclude.Include.NON_EMPTY) @JsonSetter(nulls = Nulls.AS_EMPTY)
            List<IndexSpec> indexes) {}

    /** What the names in some definitions stand for. */
    private record Bindings(Map<String, SourceSpec> sources, UserCode code) {
        static Bindings in(DeserializationContext context) {
            return (Bindings) context.getAttribute(Bindings.class);
        }
    }

    private interface Reading<T> {
        T from(JsonNode node, DeserializationContext context) throws IOException;
    }

    /** The models topic has the models. */
    @JsonIgnoreProperties("model")
    private interface WithoutModel {
        @JsonInclude(JsonInclude.Include.NON_EMPTY)
        @JsonSetter(nulls = Nulls.AS_EMPTY)
        List<FeatureSpec> alsoRead();
    }

    @SuppressWarnings("UnusedMethod") // Jackson reads its annotation.
    private interface WithOptionalCount {
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int most();
    }

    private static final ObjectMapper JSON = JsonMapper.builder()
            .enable(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS)
            .visibility(PropertyAccessor.IS_GETTER, JsonAutoDetect.Visibility.NONE)
            .defaultPropertyInclusion(
                    JsonInclude.Value.construct(JsonInclude.Include.NON_NULL, JsonInclude.Include.NON_NULL))
            .addMixIn(ScorerSpec.class, WithoutModel.class)
            .addMixIn(WindowSpec.class, WithOptionalCount.class)
            .addModules(
                    form(Expression.class, PipelineJson::fieldsOf, PipelineJson::expression),
                    form(Measure.class, PipelineJson::fieldsOf, PipelineJson::measure),
                    form(Origin.class, PipelineJson::fieldsOf, PipelineJson::origin),
                    form(ZoneId.class, ZoneId::getId, (node, context) -> ZoneId.of(node.asText())),
                    form(
                            Custom.class,
                            custom -> Map.of("name", custom.name(), "result", custom.result()),
                            (node, context) -> Bindings.in(context)
                                    .code()
                                    .aggregator(text(node, "name"), ValueType.valueOf(text(node, "result")))))
            .build();

    private PipelineJson() {}

    static JsonNode write(PipelineSpec spec) {
        Form form = new Form(
                spec.entities(),
                spec.sources(),
                spec.features(),
                spec.services(),
                spec.scorers(),
                spec.publications(),
                spec.origins(),
                spec.protobufs().entrySet().stream()
                        .collect(Collectors.toMap(
                                Map.Entry::getKey, source -> source.getValue().message())),
                spec.connected().stream().sorted().toList(),
                spec.indexes());
        // Through text, so that its numbers equal those of one that has been stored.
        return Json.read(Json.write(out -> JSON.writeValue(out, form)), JSON::readTree);
    }

    /** The sources alone, each with its columns as it declares them. */
    static List<SourceSpec> sourcesIn(JsonNode pipeline) {
        return List.of(JSON.convertValue(pipeline.get("sources"), SourceSpec[].class));
    }

    static boolean readsTopics(JsonNode pipeline, SourceSpec source) {
        return !pipeline.path("origins").has(source.name());
    }

    /**
     * Reads definitions.
     *
     * @param sources in place of their own
     * @param events gives the columns of a source's events, which may go on beyond those
     */
    static PipelineSpec read(
            JsonNode pipeline, List<SourceSpec> sources, UnaryOperator<SourceSpec> events, UserCode code) {
        Map<String, SourceSpec> byName = sources.stream().collect(Collectors.toMap(SourceSpec::name, source -> source));
        Form form;
        try {
            form = JSON.reader()
                    .withAttribute(Bindings.class, new Bindings(byName, code))
                    .treeToValue(pipeline, Form.class);
        } catch (IOException foreign) {
            throw new StartupException(
                    "the deployment has definitions that this build of Freshet cannot read", foreign);
        }
        Map<String, Origin> origins = new HashMap<>(form.origins());
        origins.replaceAll((name, origin) -> origin instanceof Origin.Mapped mapped
                ? new Origin.Mapped(
                        mapped.parent(),
                        mapped.version(),
                        code.mapping(
                                name,
                                events.apply(requireNonNull(byName.get(mapped.parent())))
                                        .columns(),
                                requireNonNull(byName.get(mapped.parent())).columns()))
                : origin);
        return new PipelineSpec(
                form.entities(),
                sources,
                form.features(),
                form.services(),
                form.scorers(),
                form.publications(),
                origins,
                Map.of(),
                form.protobufs().entrySet().stream()
                        .collect(Collectors.toMap(
                                Map.Entry::getKey,
                                source -> new ProtobufSpec(new Resource("", null), source.getValue()))),
                Set.copyOf(form.connected()),
                Map.of(),
                form.indexes());
    }

    private static Object fieldsOf(Expression expression) {
        if (expression instanceof Expression.Stored value) {
            return Map.of("scope", value.scope(), "measure", value.measure(), "keys", value.keys());
        } else if (expression instanceof Expression.Field field) {
            return Map.of("source", field.source(), "column", field.name());
        } else if (expression instanceof Expression.Apply apply) {
            return Map.of("operation", apply.operation().name(), "type", apply.type(), "operands", apply.operands());
        } else if (expression instanceof Expression.Constant constant) {
            return Map.of(
                    "type",
                    constant.type(),
                    "constant",
                    String.valueOf(constant.value() instanceof List<?> zeros ? zeros.size() : constant.value()));
        }
        return Map.of("orElse", expression.operands());
    }

    private static Expression expression(JsonNode node, DeserializationContext context) throws IOException {
        if (node.has("scope")) {
            Map<String, Expression> keys = new TreeMap<>();
            for (Map.Entry<String, JsonNode> key : node.get("keys").properties()) {
                keys.put(key.getKey(), expression(key.getValue(), context));
            }
            return new Expression.Stored(
                    context.readTreeAsValue(node.get("scope"), Scope.class),
                    measure(node.get("measure"), context),
                    keys);
        } else if (node.has("column")) {
            SourceSpec source = requireNonNull(Bindings.in(context).sources().get(text(node, "source")));
            return source.field(
                    source.columns().stream().map(ColumnSpec::name).toList().indexOf(text(node, "column")));
        } else if (node.has("orElse")) {
            return new Expression.OrElse(
                    expression(node.get("orElse").get(0), context),
                    expression(node.get("orElse").get(1), context));
        }
        ValueType type = ValueType.valueOf(text(node, "type"));
        if (node.has("constant")) {
            return new Expression.Constant(constant(text(node, "constant"), type), type);
        }
        List<Expression> operands = List.of(context.readTreeAsValue(node.get("operands"), Expression[].class));
        Operation users = Bindings.in(context).code().function(text(node, "operation"), type);
        return users.isUsers() ? new Expression.Apply(users, operands) : Operations.named(users.name(), operands);
    }

    private static Object constant(String text, ValueType type) {
        return switch (type) {
            case BOOLEAN -> Boolean.valueOf(text);
            case INT64 -> Long.valueOf(text);
            case DOUBLE -> Double.valueOf(text);
            case DECIMAL -> new BigDecimal(text);
            case TIME -> Instant.parse(text);
            case VECTOR -> Collections.nCopies(Integer.parseInt(text), 0f);
            case STRING, LIST, COUNTS, NUMBERS -> text;
        };
    }

    private static Object fieldsOf(Measure measure) {
        if (measure instanceof Measure.Latest latest) {
            return Map.of(
                    "latest", latest.input(), "timeToLive", latest.timeToLive(), "replicated", latest.replicated());
        }
        Measure.Windowed windowed = (Measure.Windowed) measure;
        return Map.of(
                "function",
                windowed.function(),
                "input",
                Stream.ofNullable(windowed.input()).toList(),
                "window",
                windowed.windowSpec(),
                "resolution",
                windowed.resolution());
    }

    private static Measure measure(JsonNode node, DeserializationContext context) throws IOException {
        return node.has("latest")
                ? new Measure.Latest(
                        expression(node.get("latest"), context),
                        node.get("timeToLive").asLong(),
                        node.get("replicated").asBoolean())
                : new Measure.Windowed(
                        context.readTreeAsValue(node.get("function"), Aggregate.class),
                        node.get("input").isEmpty()
                                ? null
                                : expression(node.get("input").get(0), context),
                        context.readTreeAsValue(node.get("window"), WindowSpec.class),
                        node.get("resolution").asLong());
    }

    private static Object fieldsOf(Origin origin) {
        if (origin instanceof Origin.Mapped mapped) {
            return Map.of("parent", mapped.parent(), "version", mapped.version());
        } else if (origin instanceof Origin.Union union) {
            return Map.of("union", union.members());
        } else if (origin instanceof Origin.Joined join) {
            return Map.of("left", join.left(), "right", join.right(), "before", join.before(), "after", join.after());
        }
        Origin.Changes changes = (Origin.Changes) origin;
        return Map.of("table", changes.table(), "columns", changes.columns(), "timeToLive", changes.timeToLive());
    }

    /** A mapped source gets its function later, by its name. */
    private static Origin origin(JsonNode node, DeserializationContext context) throws IOException {
        if (node.has("parent")) {
            return new Origin.Mapped(text(node, "parent"), node.get("version").asInt(), any -> List.of());
        } else if (node.has("union")) {
            return new Origin.Union(
                    node.get("union").valueStream().map(JsonNode::asText).toList());
        }
        return node.has("left")
                ? new Origin.Joined(
                        context.readTreeAsValue(node.get("left"), Origin.Side.class),
                        context.readTreeAsValue(node.get("right"), Origin.Side.class),
                        node.get("before").asLong(),
                        node.get("after").asLong())
                : new Origin.Changes(
                        context.readTreeAsValue(node.get("table"), Scope.class),
                        List.of(context.readTreeAsValue(node.get("columns"), Expression[].class)),
                        node.get("timeToLive").asLong());
    }

    private static String text(JsonNode node, String field) {
        return node.get(field).asText();
    }

    private static <T> SimpleModule form(Class<T> type, Function<T, Object> written, Reading<T> reading) {
        return new SimpleModule(type.getName())
                .addSerializer(type, new JsonSerializer<T>() {
                    @Override
                    public void serialize(T value, JsonGenerator out, SerializerProvider provider) throws IOException {
                        provider.defaultSerializeValue(written.apply(value), out);
                    }
                })
                .addDeserializer(type, new JsonDeserializer<T>() {
                    @Override
                    public T deserialize(JsonParser in, DeserializationContext context) throws IOException {
                        return reading.from(context.readTree(in), context);
                    }
                });
    }
}
