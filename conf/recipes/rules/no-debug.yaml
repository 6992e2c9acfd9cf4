rules:
  - {name: debug, when: 'severity() <= "debug"', drop: true}
