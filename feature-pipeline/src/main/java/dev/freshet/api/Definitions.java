package dev.freshet.api;

import dev.freshet.pipeline.definition.ColumnSpec;
import dev.freshet.pipeline.definition.Expression;
import dev.freshet.pipeline.definition.FeatureSpec;
import dev.freshet.pipeline.definition.Names;
import dev.freshet.pipeline.definition.PipelineSpec;
import dev.freshet.pipeline.definition.ServiceSpec;
import dev.freshet.pipeline.error.Messages;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Where a {@link Pipeline} declares its parts. A wrong definition throws a {@link DefinitionException}. */
public final class Definitions {
    private static final Pattern NAME = Pattern.compile("[A-Za-z][A-Za-z0-9_]{0,99}");

    private final Set<String> taken = new HashSet<>();
    private final List<ColumnSpec> entities = new ArrayList<>();
    private final List<Source<?>> sources = new ArrayList<>();
    private final List<ServiceSpec> services = new ArrayList<>();
    private final List<Scorer> scorers = new ArrayList<>();
    private final FeatureNames features = new FeatureNames();

    private Definitions() {}

    /** Runs a pipeline's definitions. This is for Freshet itself: the result's type is internal and may change. */
    public static PipelineSpec collect(Pipeline pipeline) {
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
                all.features.resolve(all.services),
                List.copyOf(all.services),
                all.scorers.stream().map(Scorer::toSpec).toList());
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

    /** Declares a scorer for the events of a service. */
    public Scorer scorer(String name, Service service) {
        Scorer scorer = new Scorer(claim("scorer", name), service);
        scorers.add(scorer);
        return scorer;
    }

    private void addService(String name, @Nullable String source, Map<String, Integer> joins, Features[] served) {
        String subject = "service '" + claim("service", name) + "'";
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
        services.add(new ServiceSpec(name, source, joins, List.copyOf(specs.values())));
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
