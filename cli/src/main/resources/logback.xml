<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %level %logger{0}: %msg%n</pattern>
    </encoder>
  </appender>

  <!-- Kafka warns of much that is routine. FRESHET_LOG=warn, info or debug shows it. -->
  <logger name="dev.freshet" level="${FRESHET_LOG:-info}"/>
  <!-- As it starts, the embedded broker may ask its controller before that is elected. It asks again. -->
  <logger name="kafka.server.ControllerApis" level="${FRESHET_LOG:-off}"/>
  <root level="${FRESHET_LOG:-error}">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
