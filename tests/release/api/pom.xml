<?xml version="1.0" encoding="UTF-8"?>
<!-- Fails if a program that was written for the jar ${old} could break on the jar ${new}. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.dredge</groupId>
  <artifactId>dredge-api-check</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <build>
    <plugins>
      <plugin>
        <groupId>com.github.siom79.japicmp</groupId>
        <artifactId>japicmp-maven-plugin</artifactId>
        <version>0.27.0</version>
        <configuration>
          <oldVersion><file><path>${old}</path></file></oldVersion>
          <newVersion><file><path>${new}</path></file></newVersion>
          <parameter>
            <skipPomModules>false</skipPomModules>
            <excludes><exclude>dev.dredge.internal</exclude></excludes>
            <!-- Fluss's and RocksJava's. -->
            <ignoreMissingClasses>true</ignoreMissingClasses>
            <breakBuildOnBinaryIncompatibleModifications>true</breakBuildOnBinaryIncompatibleModifications>
            <breakBuildOnSourceIncompatibleModifications>true</breakBuildOnSourceIncompatibleModifications>
          </parameter>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
