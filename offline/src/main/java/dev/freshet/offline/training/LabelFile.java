package dev.freshet.offline.training;

import dev.freshet.decoding.ObjectDecoder;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Names;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.files.EventFiles;
import dev.freshet.files.FileException;
import dev.freshet.files.FileOptions;
import dev.freshet.files.ProgressListener;
import dev.freshet.files.RowSink;
import dev.freshet.files.TargetSchema;
import dev.freshet.planner.SourcePlan;
import dev.freshet.store.timeline.Ties;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The other columns of a file whose rows each name an event by its id. */
public final class LabelFile extends Labels {
    private final List<String> names;

    /** Reads it whole. A row that cannot be read, or that contradicts another, stops that. */
    public LabelFile(Path file, FileOptions options, SourcePlan source, ProgressListener progress) {
        super(Runtime.getRuntime().maxMemory());
        Integer idColumn = source.declared().spec().idColumn();
        if (idColumn == null) {
            throw new FileException(
                    file,
                    "labels are joined by id, but the source '"
                            + source.declared().name() + "' has none");
        }
        ColumnSpec id = source.spec().columns().get(idColumn);
        ObjectDecoder ids = new ObjectDecoder(List.of(id), ZoneOffset.UTC, any -> true);
        LooseFields seen = new LooseFields();
        Set<String> given = new HashSet<>();
        try (ProgressListener.Meter meter = progress.begin("Labels", EventFiles.sizeOf(file), "bytes")) {
            EventFiles.read(
                    file, options, new TargetSchema("a file of labels", List.of(id)), meter::advance, new RowSink() {
                        private Path part = file;

                        @Override
                        public void begin(Path next) {
                            part = next;
                        }

                        @Override
                        public void fields(List<String> declared) {
                            seen.see(declared);
                        }

                        @Override
                        public void accept(long line, byte[] json) {
                            try {
                                Object key = ids.decode(json)[0];
                                if (key == null) {
                                    throw RequestException.badInput("it has no '" + id.label() + "'");
                                }
                                Map<String, String> fields = LooseFields.of(json);
                                seen.see(fields.keySet());
                                given.addAll(fields.keySet());
                                byte[] earlier = byId.get(Ties.ofId(key));
                                if (earlier != null && !LooseFields.of(earlier).equals(fields)) {
                                    throw RequestException.badInput("the id " + Messages.quote(key.toString())
                                            + " has another label on an earlier line");
                                }
                                byId.put(Ties.ofId(key), json);
                            } catch (RequestException refused) {
                                refuse(line, "", refused.getMessage());
                            }
                        }

                        @Override
                        public void refuse(long line, String text, String reason) {
                            throw new FileException(part, "line " + line + ": " + reason);
                        }
                    });
        }
        names = seen.names().stream()
                .filter(name -> !Names.fold(name).equals(Names.fold(id.label())))
                .toList();
        names.stream()
                .filter(name -> !given.contains(name))
                .forEach(name -> options.report().noteEmpty(file, name));
    }

    @Override
    Stream<OutputColumn> columns() {
        return names.stream().map(OutputColumn::ofText);
    }

    @Override
    @Nullable
    Object[] of(@Nullable Object id) {
        byte[] json = id == null ? null : byId.get(Ties.ofId(id));
        unlabelled += json == null ? 1 : 0;
        Map<String, String> fields = json == null ? Map.of() : LooseFields.of(json);
        return names.stream().map(fields::get).toArray();
    }
}
