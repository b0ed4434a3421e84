<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.dredge</groupId>
    <artifactId>dredge-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>dredge-embedded</artifactId>
  <name>Dredge for any RocksJava database</name>

  <dependencies>
    <!-- The optional ones are inside the jar, so users must not inherit them. -->
    <dependency>
      <groupId>com.google.code.gson</groupId>
      <artifactId>gson</artifactId>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>org.ow2.asm</groupId>
      <artifactId>asm</artifactId>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>org.ow2.asm</groupId>
      <artifactId>asm-commons</artifactId>
      <optional>true</optional>
    </dependency>
    <!-- The oldest RocksJava that the jar runs on. -->
    <dependency>
      <groupId>com.ververica</groupId>
      <artifactId>frocksdbjni</artifactId>
      <version>6.20.3-ververica-2.0</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <version>3.1.0</version>
        <dependencies>
          <dependency>
            <groupId>org.ow2.asm</groupId>
            <artifactId>asm</artifactId>
            <version>${asm.version}</version>
            <classifier>sources</classifier>
          </dependency>
        </dependencies>
        <executions>
          <execution>
            <phase>process-resources</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <fail unless="dredge.library" message="Build with ./dev build, which sets dredge.library."/>
                <copy file="${dredge.library}" overwrite="true"
                      tofile="${project.build.outputDirectory}/native/linux-${os.arch}/libdredge.so"/>
                <concat destfile="${project.build.outputDirectory}/META-INF/dredge-NOTICES.txt">
                  <header>This jar holds Gson, copyright Google Inc., under the Apache License 2.0, and ASM, whose licence is at the end.&#10;&#10;</header>
                  <file file="${dredge.library}.notices"/>
                </concat>
                <!-- ASM's jars have its licence only at the top of each source file. -->
                <concat destfile="${project.build.outputDirectory}/META-INF/dredge-NOTICES.txt" append="true">
                  <header filtering="false">&#10;========================================&#10;</header>
                  <javaresource name="org/objectweb/asm/Opcodes.java"/>
                  <filterchain>
                    <headfilter lines="27"/>
                  </filterchain>
                </concat>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <!-- The server module builds on this jar, whose internal classes still name Gson and ASM. -->
            <id>plain</id>
            <goals>
              <goal>jar</goal>
            </goals>
            <configuration>
              <classifier>plain</classifier>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <createDependencyReducedPom>false</createDependencyReducedPom>
              <relocations>
                <relocation>
                  <pattern>com.google.gson</pattern>
                  <shadedPattern>dev.dredge.internal.gson</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>org.objectweb.asm</pattern>
                  <shadedPattern>dev.dredge.internal.asm</shadedPattern>
                </relocation>
              </relocations>
              <filters>
                <filter>
                  <artifact>org.ow2.asm:*</artifact>
                  <includes>
                    <include>org/**</include>
                  </includes>
                </filter>
                <filter>
                  <artifact>com.google.code.gson:gson</artifact>
                  <excludes>
                    <exclude>META-INF/**</exclude>
                  </excludes>
                </filter>
              </filters>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
