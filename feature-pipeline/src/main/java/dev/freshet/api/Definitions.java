package dev.freshet.api;

import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Expression;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.Names;
import dev.freshet.definition.Operations;
import dev.freshet.definition.Origin;
import dev.freshet.definition.PipelineSpec;
import dev.freshet.definition.ProtobufSpec;
import dev.freshet.definition.PublicationSpec;
import dev.freshet.definition.Records;
import dev.freshet.definition.ServiceSpec;
import dev.freshet.definition.Signature;
import dev.freshet.error.Messages;
import dev.freshet.store.value.ValueType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where a {@link Pipeline} declares its parts. A wrong definition throws a {@link DefinitionException}. */
public final class Definitions {
    private static final Pattern NAME = Pattern.compile("[A-Za-z][A-Za-z0-9_]{0,99}");

    private static final int MOST_MEMBERS = 16;

    private final Set<String> taken = new HashSet<>();
    private final List<ColumnSpec> entities = new ArrayList<>();
    private final List<Source<?>> sources = new ArrayList<>();
    private final List<ServiceSpec> services = new ArrayList<>();
    private final List<Scorer> scorers = new ArrayList<>();
    private final List<PublicationSpec> publications = new ArrayList<>();
    private final List<Index> indexes = new ArrayList<>();
    private final Map<String, Origin> origins = new HashMap<>();
    private final Map<String, Function<?, ?>> feeds = new HashMap<>();
    private final Map<String, Object> functions = new HashMap<>();
    private final Set<String> connected = new HashSet<>();
    final Map<String, ProtobufSpec> protobufs = new HashMap<>();
    private final Map<String, String> descriptions = new HashMap<>();
    private final FeatureNames features = new FeatureNames();

    private Definitions() {}

    /**
     * Runs a pipeline's definitions. {@code Plan} reaches it by name, so that the public API shows no internal type.
     */
    static PipelineSpec collect(Pipeline pipeline) {
        Definitions all = new Definitions();
        String subject = "pipeline " + pipeline.getClass().getName();
        try {
            pipeline.define(all);
        } catch (DefinitionException wrong) {
            throw wrong;
        } catch (RuntimeException | LinkageError failure) {
            throw new DefinitionException(
                    subject,
                    "its define method threw " + failure
                            + Arrays.stream(failure.getStackTrace())
                                    .filter(frame -> frame.getClassName()
                                            .equals(pipeline.getClass().getName()))
                                    .findFirst()
                                    .map(frame -> " at line " + frame.getLineNumber())
                                    .orElse(""));
        }
        if (all.sources.isEmpty()) {
            throw new DefinitionException(subject, "it defines no source");
        }
        return new PipelineSpec(
                List.copyOf(all.entities),
                all.sources.stream().map(Source::toSpec).toList(),
                all.features.resolve(Stream.of(
                                all.services.stream().map(ServiceSpec::features),
                                all.publications.stream().map(PublicationSpec::features),
                                all.scorers.stream()
                                        .map(scorer -> scorer.toSpec().alsoRead()))
                        .flatMap(lists -> lists)
                        .toList()),
                List.copyOf(all.services),
                all.scorers.stream().map(Scorer::toSpec).toList(),
                List.copyOf(all.publications),
                Map.copyOf(all.origins),
                Map.copyOf(all.feeds),
                Map.copyOf(all.protobufs),
                all.checkedConnections(),
                Map.copyOf(all.descriptions),
                all.indexes.stream().map(Index::toSpec).toList());
    }

    /**
     * Declares an entity whose keys are a {@code Long}, an {@code Integer}, a {@code String}, a {@code UUID} or an
     * enum.
     */
    public <K> Entity<K> entity(String name, Class<K> keyType) {
        Entity<K> entity = new Entity<>(claim("entity", name), keyType);
        entities.add(entity.spec);
        return entity;
    }

    /** Declares a source of events that have the shape of a record. */
    public <E extends Record> Source.Untimed<E> source(String name, Class<E> type) {
        Source<E> source = new Source<>(this, claim("source", name), type);
        sources.add(source);
        return new Source.Untimed<>(source);
    }

    /** Declares features that are fetched together by key. */
    public void service(String name, Features... served) {
        addService(name, null, Map.of(), served);
    }

    /** Declares the features that describe each event of a source. Their order is the order of a model's inputs. */
    public <E> Service service(String name, Events<E> events, Features... served) {
        JoinedSource<E> joined =
                events instanceof Source<E> source ? new JoinedSource<>(source, Map.of()) : (JoinedSource<E>) events;
        addService(name, joined.source().name, joined.joins(), served);
        return new Service(name);
    }

    /** Says what some named features mean, for the console's catalog. The text is no part of their fingerprint. */
    public void describe(String text, Features... described) {
        specsOf("the description " + Messages.quote(text), described)
                .forEach(feature -> descriptions.put(feature.name(), text));
    }

    /** Declares a scorer for the events of a service. */
    public Scorer scorer(String name, Service service) {
        Scorer scorer = new Scorer(claim("scorer", name), service);
        scorers.add(scorer);
        return scorer;
    }

    /**
     * Declares a scorer without events, which ranks candidates on request, and a service of the same name with its
     * features.
     */
    public Scorer ranker(String name, Features... served) {
        service(name, served);
        return scorer(name, new Service(name)).asRanker();
    }

    /** Declares an index of a table's embeddings, in which a call finds the keys that are nearest to a vector. */
    public Index index(String name, Feature embedding) {
        Index index = new Index(claim("index", name), embedding);
        indexes.add(index);
        return index;
    }

    /** Writes every event of a service to a topic, with its features and without a model. */
    public void publish(String name, Service service) {
        publications.add(new PublicationSpec(
                claim("publication", name), PublicationSpec.When.EVERY_EVENT, service.name, List.of()));
    }

    /**
     * Writes a key's features to a topic after each event that changes them. They may come from several sources and
     * tables of that key.
     */
    public void publishUpdates(String name, Features... published) {
        addPublication(name, PublicationSpec.When.EVERY_UPDATE, published);
    }

    /**
     * Writes a key's features to a topic once for each window that has events, when it closes. Those over tumbling,
     * hopping or session windows must share one. Any others are read as of its end.
     */
    public void publishFinals(String name, Features... published) {
        addPublication(name, PublicationSpec.When.WINDOW_CLOSES, published);
    }

    /**
     * Writes the results of a scorer or a publication to a second topic too: flat, and each with its schema, as Kafka
     * Connect's JSON converter and its sinks take them.
     */
    public void forConnect(String name) {
        connected.add(name);
    }

    private Set<String> checkedConnections() {
        List<String> known = Stream.concat(
                        scorers.stream().map(scorer -> scorer.toSpec().name()),
                        publications.stream().map(PublicationSpec::name))
                .toList();
        for (String name : connected) {
            if (!known.contains(name)) {
                throw new DefinitionException("forConnect", Messages.unknown("scorer or publication", name, known));
            }
        }
        return Set.copyOf(connected);
    }

    /**
     * Declares a source of the pairs of events that have the same key and are close in time.
     *
     * @param pair a record of two components: the left source's record, then the right's
     */
    public <P extends Record> Join<P> join(String name, Class<P> pair, Keyed<?> left, Keyed<?> right) {
        return new Join<>(this, name, pair, left, right);
    }

    /**
     * Declares a source of all the events of 2 to 16 others, which {@link Source#map} can give one record. Of events
     * with the same time, those of an earlier member come first. No member may be a join, and no two may be made from
     * the same source.
     */
    @SafeVarargs
    public final <E> Source<E> union(String name, Source<E>... members) {
        String subject = "source '" + name + "'";
        if (members.length < 2 || members.length > MOST_MEMBERS) {
            throw new DefinitionException(
                    subject, "a union has from 2 to " + MOST_MEMBERS + " members, not " + members.length);
        }
        List<String> names = new ArrayList<>();
        for (Source<E> member : members) {
            names.add(member.name);
        }
        Set<String> roots = new HashSet<>();
        for (String root : names.stream().flatMap(this::rootsOf).toList()) {
            if (origins.containsKey(root)) {
                throw new DefinitionException(subject, "its events cannot come from the join '" + root + "'");
            } else if (!roots.add(root)) {
                throw new DefinitionException(
                        subject, "two of its members have the events of '" + root + "'; make them one with flatMap");
            }
        }
        return derive(name, members[0].type, new Origin.Union(List.copyOf(names)));
    }

    private Stream<String> rootsOf(String source) {
        Origin origin = origins.get(source);
        return origin == null || origin.parents().isEmpty()
                ? Stream.of(source)
                : origin.parents().stream().flatMap(this::rootsOf);
    }

    /**
     * A feature that Java code derives from others. The code must depend on nothing but its arguments. It is not called
     * if one is missing, and may return null. If it throws, the call fails or the event is reported.
     *
     * @param version raise it when the code changes, since Freshet cannot tell
     */
    public <R> Feature function(
            String name, int version, Class<R> result, Function<Arguments, @Nullable R> code, Feature... arguments) {
        String subject = "function '" + checked("function", name) + "'";
        if (!functions.computeIfAbsent(name, any -> code).equals(code)) {
            throw new DefinitionException(subject, "it is defined twice; give other code another name");
        }
        return new Feature(
                this,
                null,
                Operations.userCode(
                        name + "@" + version,
                        JavaTypes.result(subject, result),
                        Stream.of(arguments)
                                .map(argument -> argument.expression)
                                .toList(),
                        values -> Records.toValue(code.apply(new Arguments(values)))));
    }

    /** Adds a source that is made from others. */
    <F> Source<F> derive(String name, Class<F> type, Origin origin) {
        if (!type.isRecord()) {
            throw new DefinitionException("source '" + name + "'", type.getSimpleName() + " is not a record");
        }
        return add(new Source<>(this, claim("source", name), type), origin);
    }

    /** The source of a table's changes, which has its columns and then a sign. */
    Source<?> changesOf(Source<?> table, Origin.Changes origin) {
        String name = Signature.of(origin);
        return sources.stream()
                .filter(source -> source.name.equals(name))
                .findAny()
                .orElseGet(() -> {
                    Source<?> changes = new Source<>(this, name, table.type);
                    changes.columns.append(ValueType.INT64, ColumnSpec.Part.VALUE, "sign");
                    return add(changes, origin);
                });
    }

    private <F> Source<F> add(Source<F> source, Origin origin) {
        sources.add(source.timedBy(ColumnSpec.Part.TIMESTAMP));
        origins.put(source.name, origin);
        return source;
    }

    @Nullable
    Origin originOf(String source) {
        return origins.get(source);
    }

    void feed(Source<?> source, Function<?, ?> topology) {
        if (feeds.put(source.name, topology) != null) {
            throw new DefinitionException(source.subject(), "it is fed twice; merge the two streams");
        }
    }

    /** Refuses a comparison of an enum's column with a text that is none of its constants, which would never hold. */
    void requirePossible(String subject, Expression compared, Object value) {
        Expression column =
                compared instanceof Expression.Stored stored ? stored.measure().input() : compared;
        for (Source<?> source : sources) {
            if (column instanceof Expression.Field field && field.source().equals(source.name)) {
                List<String> choices =
                        source.columns.get(field.column()).limits().choices();
                if (value instanceof String text && !choices.isEmpty() && !choices.contains(text)) {
                    throw new DefinitionException(subject, "it is one of " + choices + ", and never '" + value + "'");
                }
            }
        }
    }

    private void addPublication(String name, PublicationSpec.When when, Features[] published) {
        publications.add(new PublicationSpec(
                name, when, null, specsOf("publication '" + claim("publication", name) + "'", published)));
    }

    private void addService(String name, @Nullable String source, Map<String, Expression> joins, Features[] served) {
        services.add(new ServiceSpec(name, source, joins, specsOf("service '" + claim("service", name) + "'", served)));
    }

    static List<FeatureSpec> specsOf(String subject, Features[] served) {
        Map<String, FeatureSpec> specs = new LinkedHashMap<>();
        for (Feature feature : Features.of(List.of(served)).toList()) {
            if (feature.name == null) {
                throw new DefinitionException(
                        subject,
                        "its feature number " + (specs.size() + 1) + " has no name; give it one with named(...)");
            } else if (specs.put(feature.name, new FeatureSpec(feature.name, feature.expression)) != null) {
                throw new DefinitionException(
                        subject, "it has two features called '" + feature.name + "'; rename one with named(...)");
            }
        }
        if (specs.isEmpty()) {
            throw new DefinitionException(subject, "it has no features");
        }
        return List.copyOf(specs.values());
    }

    String declare(String name, Expression expression) {
        features.declare(new FeatureSpec(checked("feature", name), expression));
        return name;
    }

    void offer(FeatureSpec feature) {
        features.offer(feature);
    }

    void refine(FeatureSpec feature, Expression withDefault) {
        features.refine(feature, withDefault);
    }

    private String claim(String kind, String name) {
        if (!taken.add(kind + " " + Names.fold(checked(kind, name)))) {
            throw new DefinitionException(kind + " '" + name + "'", "it is defined twice");
        }
        return name;
    }

    private static String checked(String kind, String name) {
        if (!NAME.matcher(name).matches()) {
            throw new DefinitionException(
                    kind + " " + Messages.quote(name),
                    "a name starts with a letter and has up to 100 letters, digits and underscores");
        }
        return name;
    }
}
