FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /source
COPY . .
RUN mvn -B -q -Dlauncher -Prelease -Dmaven.javadoc.skip -pl cli -am package \
  && mkdir /opt/freshet \
  && tar -xzf target/freshet-*.tar.gz --strip-components=1 -C /opt/freshet

# A JDK, so that --pipeline can name a .java file. RocksDB and ONNX Runtime need glibc.
FROM eclipse-temurin:17-jdk
COPY --from=build /opt/freshet /opt/freshet
RUN useradd --uid 10001 freshet && install -d -o freshet /data
USER 10001
ENV PATH=/opt/freshet/bin:$PATH \
  FRESHET_DATA_DIR=/data \
  FRESHET_HOST=0.0.0.0
VOLUME /data
EXPOSE 8080 9090
ENTRYPOINT ["freshet"]
CMD ["serve"]
